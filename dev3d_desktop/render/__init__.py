"""Draws the office with OpenGL."""
