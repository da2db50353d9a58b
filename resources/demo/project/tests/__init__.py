"""Tests of Tally."""
