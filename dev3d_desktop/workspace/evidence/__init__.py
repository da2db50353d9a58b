"""Tells a change's tests from its code, and finds out which of its lines a check runs."""
