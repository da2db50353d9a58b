"""The project as definitions: finding those that a brief is about, and putting new ones in their place."""
