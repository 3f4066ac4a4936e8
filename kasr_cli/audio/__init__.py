"""Loading, features and augmentation, all on numpy arrays."""
