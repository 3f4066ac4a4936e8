"""What the recogniser asks of a model, whichever library runs it."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from kasr_cli.audio.kinds import FRAME_MS, FeatureKind
from kasr_cli.search.interface import Heads
from kasr_cli.utils.errors import UserError

BATCH_SECONDS, GPU_BATCH_SECONDS = 60, 400


def batches_by_duration(durations: Sequence[float], seconds: float) -> Iterator[list[int]]:
    """Every index once, with others of about its length."""
    waiting = sorted(range(len(durations)), key=durations.__getitem__)
    while waiting:
        size = max(1, int(seconds / max(1, durations[waiting[-1]])))
        yield waiting[-size:]
        del waiting[-size:]


def pad_for_delay(features: np.ndarray, delay_ms: int) -> np.ndarray:
    """With the last frame held for a model's delay, so that it emits the last labels too."""
    if not delay_ms:
        return features
    return np.concatenate([features, features[-1:].repeat(delay_ms // FRAME_MS, axis=0)])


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
    delay_ms: int
    """How long after a sound its output frame comes."""
    batch_seconds: int
    """Of the whole utterances that it is given at once."""
    default_chunk_ms: int
    why_no_stream: str
    """Empty if the encoder can run on a stream."""

    def encode(self, batch: Sequence[np.ndarray], chunk_ms: int = 0) -> list[np.ndarray]:
        """For each whole utterance's [frames, features], its [output frames, width].

        With `chunk_ms` they are what a stream of such chunks gives, which they must fill.
        """
        ...

    def open_stream(self) -> EncoderStream: ...
