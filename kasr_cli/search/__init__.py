"""From a network's scores to unit ids."""
