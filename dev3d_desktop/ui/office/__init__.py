"""The 3D office as a widget."""
