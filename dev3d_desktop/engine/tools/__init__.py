"""The tools that models can call. `table.py` lists the built-in ones."""
