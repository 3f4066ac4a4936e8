"""Model and export folders, and the recogniser: from audio or features to text."""
