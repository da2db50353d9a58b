"""Runs the project's own checks, and draws a verdict from their results."""
