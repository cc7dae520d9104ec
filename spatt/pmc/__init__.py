"""The core: the law of a count, through its generating function."""
