"""What the recogniser asks of a model, whichever library runs it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from kasr_cli.search.interface import Heads


class EncoderStream(Protocol):
    def encode(self, chunk: np.ndarray) -> np.ndarray:
        """The output frames for the next [frames, features]."""
        ...


class Network(Protocol):
    @property
    def heads(self) -> Heads: ...

    def encode(self, batch: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each whole utterance's [frames, features], its [output frames, width]."""
        ...

    def check_streams(self, chunk_ms: int) -> None:
        """Refuse, with the reason, if the encoder cannot run on such chunks."""
        ...

    def open_stream(self) -> EncoderStream: ...
