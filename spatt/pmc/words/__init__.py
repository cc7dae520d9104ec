"""All words or dyads at once, without automata."""
