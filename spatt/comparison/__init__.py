"""Tests without a model of the sequence: their nulls shuffle, turn or rotate whole pieces of it."""
