"""Which files and values are secret, and keeping them out of what models and logs see."""
