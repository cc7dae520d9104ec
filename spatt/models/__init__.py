"""Background models: fit, read, write, simulate."""
