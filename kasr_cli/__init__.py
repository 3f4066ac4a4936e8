"""kasr: from a Korean speech corpus to a small, scored speech recogniser."""

__version__ = "0.1.0"
