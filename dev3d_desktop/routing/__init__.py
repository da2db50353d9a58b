"""Which model serves a turn, and why. Pure functions."""
