"""What each stage of a pipeline does. `table.py` lists them all."""
