"""Output units and the lang folder."""
