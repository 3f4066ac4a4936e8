"""What the recogniser asks of a model, whichever library runs it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.search.interface import Heads


class EncoderStream(Protocol):
    def encode(self, chunk: np.ndarray) -> np.ndarray:
        """The output frames for the next [frames, features]."""
        ...


class Network(Protocol):
    heads: Heads
    features: FeatureKind
    parameters: int
    frame_ms: int
    """The time from one output frame to the next."""
    usual_chunk_ms: int
    why_no_stream: str
    """Empty if the encoder can run on a stream."""

    def encode(self, batch: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each whole utterance's [frames, features], its [output frames, width]."""
        ...

    def open_stream(self) -> EncoderStream: ...
