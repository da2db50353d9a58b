"""Paid providers. Their libraries are slow to import, so they load on first use and in a thread."""
