"""Any pattern: its automaton, its chain, and the sweep with its slower and surer paths."""
