"""A law known by its generating function; sums of laws; the saddle point."""
