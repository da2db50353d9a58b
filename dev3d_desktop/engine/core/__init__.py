"""What all the rest works with: the log, the user, the copies, the shell and the models."""
