"""The model servers that people run themselves, one adapter each."""
