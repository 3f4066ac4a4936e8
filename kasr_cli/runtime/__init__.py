"""The recogniser: from audio or features to text."""
