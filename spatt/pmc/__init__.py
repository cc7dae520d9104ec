"""Pattern Markov chains (PMC): from an automaton and a model to the law of a count.

"Nuel" is G. Nuel, *PMC pour l'étude des occurrences de motifs dans les séquences markoviennes* (2006), by section.
docs/methods.md has an overview and a glossary. A kernel's attributes are declared and explained in its .pxd.
"""
