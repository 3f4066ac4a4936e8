"""What the recogniser asks of a model, whichever library runs it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.errors import UserError
from kasr_cli.search.interface import Heads


def check_chunk_ms(chunk_ms: int, frame_ms: int) -> None:
    if chunk_ms < 0 or chunk_ms % frame_ms:
        raise UserError(f"--chunk-ms takes a multiple of {frame_ms}, this model's output frame.")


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
