"""The boundaries of a matrix that is constant by blocks, plus noise."""
