"""Corpus readers, lhotse manifests, and the stages that write manifests."""
