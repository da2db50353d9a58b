"""What is kept on disk: the event log, settings and secrets."""
