"""Alphabets, and files read as a stream of coded letters."""
