"""One reader for each corpus, and what the readers share."""
