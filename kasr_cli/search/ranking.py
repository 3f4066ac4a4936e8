"""Choosing a beam from a table of scores."""

import numpy as np


def best_cells(scores: np.ndarray, count: int) -> list[tuple[int, int, float]]:
    """(row, column, score) for the highest finite scores, the best first."""
    flat = scores.ravel()
    cells = np.argpartition(-flat, min(count, len(flat)) - 1)[:count]
    found = sorted(zip((-flat[cells]).tolist(), cells.tolist(), strict=True))
    return [(*divmod(cell, scores.shape[1]), -cost) for cost, cell in found if cost < np.inf]
