"""What a search asks of a network, whichever library runs it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np


class CtcNetwork(Protocol):
    def log_probs(self, batch: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each utterance's [frames, features], its [output frames, units]."""
        ...
