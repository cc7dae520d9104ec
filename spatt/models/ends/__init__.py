"""Segments whose first and last letters have laws of their own: `--start fitted`."""
