"""Takes a run through its steps: which comes next, carrying it out, and keeping its work."""
