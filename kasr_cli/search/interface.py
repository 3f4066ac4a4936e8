"""What a search asks of a network, whichever library runs it, and what it returns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from kasr_cli.lang.kinds import Topology

Labels = tuple[int, ...]


class TokenSpan(NamedTuple):
    """A label's time span, in output frames, and its log-probability there."""

    start: int
    end: int
    score: float


class Hypothesis(NamedTuple):
    labels: Labels
    score: float  # a log-probability


class Search(Protocol):
    """The search of one utterance. How its frames are cut into pieces makes no difference."""

    def advance(self, frames: np.ndarray) -> None:
        """Take the encoder's next [frames, width]."""
        ...

    def hypotheses(self) -> list[Hypothesis]:
        """For the frames so far, the best first. There is always one."""
        ...


@runtime_checkable
class TimedSearch(Protocol):
    def spans(self, labels: Labels) -> tuple[TokenSpan, ...]:
        """For one of its hypotheses, by the best alignment that the search met."""
        ...


Ctc = Callable[[np.ndarray], np.ndarray]
"""The encoder's [frames, width] to log-probabilities, [frames, units]."""


class Transducer(Protocol):
    def project_encoder(self, frames: np.ndarray) -> np.ndarray:
        """The encoder's frames, as `join` takes them."""
        ...

    def initial_state(self) -> np.ndarray:
        """The prediction network's state before the blank that starts a text, as a batch of one."""
        ...

    def predict(self, labels: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The predictor's outputs and states, for a batch of hypotheses and their new labels."""
        ...

    def join(self, frame: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Log-probabilities, [predictions, units]."""
        ...


class AttentionDecoder(Protocol):
    """An attention decoder on one utterance's encoder output. The blank is its sos and eos."""

    def step(self, parents: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Add a label to each of some texts of the last step, and score what may follow."""
        ...

    def score(self, hyps: Sequence[Labels]) -> np.ndarray:
        """Each whole text's log-probability."""
        ...


class Heads(NamedTuple):
    ctc: Ctc | None = None
    transducer: Transducer | None = None
    attention: Callable[[np.ndarray], AttentionDecoder] | None = None
    topology: Topology = Topology.CTC
    """Of `ctc`. A hybrid head stands in its place."""


def best_cells(scores: np.ndarray, count: int) -> list[tuple[int, int, float]]:
    """(row, column, score) for the highest finite scores, the best first."""
    flat = scores.ravel()
    cells = np.argpartition(-flat, min(count, len(flat)) - 1)[:count]
    found = sorted(zip((-flat[cells]).tolist(), cells.tolist(), strict=True))
    return [(*divmod(cell, scores.shape[1]), -cost) for cost, cell in found if cost < np.inf]
