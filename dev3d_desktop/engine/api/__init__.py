"""The engine's one door, `Engine`, and the commands behind it. The window and the command line import nothing else."""
