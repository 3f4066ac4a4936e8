"""Randomness that follows from a key, such as (seed, epoch, id), and from nothing else."""

import hashlib

import numpy as np


def seed_of(*key: int | str) -> int:
    """A 64-bit seed."""
    return int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=8).digest())


def generator(*key: int | str) -> np.random.Generator:
    return np.random.default_rng(seed_of(*key))


def uniform(*key: int | str) -> float:
    """One draw from 0 to 1, at a tenth of the cost of making a generator."""
    return seed_of(*key) / 2**64
