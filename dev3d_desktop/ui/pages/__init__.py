"""What can take the middle of the window."""
