"""Test runners: finding them, selecting their tests and reading their results. `table.py` lists them all."""
