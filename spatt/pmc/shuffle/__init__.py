"""Counts among the sequences that share the counts of shorter words."""
