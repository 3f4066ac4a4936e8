"""Variations of a config, trained over seeds, into tables and plots."""
