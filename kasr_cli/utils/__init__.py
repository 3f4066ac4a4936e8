"""Errors, files, tables, settings, logs, seeds and processes, and the guard of outputs."""
