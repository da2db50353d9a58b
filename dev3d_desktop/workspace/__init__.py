"""Private copies of a project: snapshots, edits, commands and apply."""
