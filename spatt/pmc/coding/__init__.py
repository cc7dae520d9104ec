"""The law of a count in genes whose codons are drawn among their synonyms."""
