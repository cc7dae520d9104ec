"""Times spatt beside its peers: `python -m benchmarks.speed --help`."""
