"""What a search asks of a network, whichever library runs it, and what it gives back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from kasr_cli.lang.kinds import Topology

Labels = tuple[int, ...]


class Mark(NamedTuple):
    """Where a label lies, in output frames, and its log-probability there."""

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
class MarkingSearch(Protocol):
    def marks(self, labels: Labels) -> tuple[Mark, ...]:
        """For one of its hypotheses, by the best alignment that the search met."""
        ...


Ctc = Callable[[np.ndarray], np.ndarray]
"""The encoder's [frames, width] to log-probabilities, [frames, units]."""


class Transducer(Protocol):
    def listen(self, frames: np.ndarray) -> np.ndarray:
        """The encoder's frames, as `join` takes them."""
        ...

    def initial_state(self) -> np.ndarray:
        """The prediction network's state before the blank that starts a text, as a batch of one."""
        ...

    def predict(self, labels: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a batch of texts that each grow by a label, their predictions and new states."""
        ...

    def join(self, frame: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Log-probabilities, [predictions, units]."""
        ...


class Decoder(Protocol):
    """An attention decoder that has heard one utterance. The blank starts a text and ends it."""

    def step(self, parents: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Add a label to each of some texts of the last step, and score what may follow."""
        ...

    def score(self, texts: Sequence[Labels]) -> np.ndarray:
        """Each whole text's log-probability."""
        ...


class Heads(NamedTuple):
    ctc: Ctc | None = None
    transducer: Transducer | None = None
    attention: Callable[[np.ndarray], Decoder] | None = None
    topology: Topology = Topology.CTC
    """Of `ctc`. A hybrid head stands in its place."""
