"""The best-scoring segments of a sequence, and the chance of one as good."""
