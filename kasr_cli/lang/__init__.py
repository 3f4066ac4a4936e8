"""Output units, the lexicon, n-gram models and the FSTs of a decoding graph."""
