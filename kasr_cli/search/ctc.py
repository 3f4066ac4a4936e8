"""Searches over CTC output."""

import numpy as np

from kasr_cli.lang.units import BLANK_ID


def greedy_search(log_probs: np.ndarray) -> list[int]:
    """The best unit of each frame of [frames, units], with repeats merged and blanks dropped."""
    best = log_probs.argmax(axis=1)
    changed = np.diff(best, prepend=BLANK_ID) != 0
    return [int(unit) for unit in best[changed & (best != BLANK_ID)]]
