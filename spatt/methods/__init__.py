"""The ways to turn a law and a count into a p-value."""
