"""Where in the audio a CTC text's labels lie."""

import numpy as np

from kasr_cli.lang.units import BLANK_ID
from kasr_cli.search.interface import Labels, Mark


def align(log_probs: np.ndarray, labels: Labels) -> tuple[Mark, ...]:
    """By the likeliest path over [frames, units]. Empty if the frames are too few for any."""
    # The states are the labels, with a blank before, between and after them.
    units = np.full(2 * len(labels) + 1, BLANK_ID)
    units[1::2] = labels
    skips = np.full(len(units), -np.inf)
    skips[3::2] = np.where(np.diff(labels), 0, -np.inf)
    # Two unreachable states go before the first, so that a step is a plain shift.
    best = np.full((len(log_probs) + 1, len(units) + 2), -np.inf)
    best[0, 2] = 0
    for before, after, scores in zip(best, best[1:], log_probs[:, units], strict=False):
        after[2:] = np.maximum(np.maximum(before[2:], before[1:-1]), before[:-2] + skips) + scores
    state = len(units) - 1 - int(best[-1, -2] > best[-1, -1])
    if best[-1, state + 2] == -np.inf:
        return ()
    frames: list[list[int]] = [[] for _ in labels]
    for frame in reversed(range(len(log_probs))):
        if state % 2:
            frames[state // 2].append(frame)
        skip, step, stay = best[frame, state : state + 3].tolist()
        ways = [stay, step, skip + skips[state]]
        state -= ways.index(max(ways))
    return tuple(
        Mark(held[-1], held[0] + 1, max(log_probs.item(frame, label) for frame in held))
        for label, held in zip(labels, frames, strict=True)
    )
