"""Runs, stages, turns and tool calls, behind one facade."""
