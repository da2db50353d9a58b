"""What stands around the office."""
