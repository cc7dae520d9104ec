"""The search for motifs that tell one set of sequences from another. Letters are coded in the order A, C, G, T."""
