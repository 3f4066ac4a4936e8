"""Hangul, normalisation, transcript marks and reading aloud."""
