"""One pass over the letters: word counts, occurrences and runs."""
