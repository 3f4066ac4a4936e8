"""From spelling to pronunciation."""
