"""From the text of a pattern to its nondeterministic automaton."""
