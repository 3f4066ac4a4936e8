"""Hangul arithmetic, normalisation and Kaldi's text tables."""
