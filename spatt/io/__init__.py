"""Files as bytes, lines and cells."""
