"""One utterance, recognised a chunk at a time."""

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT, HOP, compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.runtime.network import EncoderStream
from kasr_cli.search.interface import Search

# A model that cannot look ahead writes a sound some frames after it.
LAG_FRAMES = round(0.32 / FRAME_SHIFT)


class Utterance:
    def __init__(
        self, encoder: EncoderStream, search: Search, kind: FeatureKind, chunk_frames: int
    ) -> None:
        self._encoder, self._kind, self._chunk_frames = encoder, kind, chunk_frames
        self.search = search
        self._waiting = np.zeros((0, kind.size), np.float32)

    def accept(self, features: np.ndarray) -> None:
        waiting, size = np.concatenate([self._waiting, features]), self._chunk_frames
        while len(waiting) >= size:
            self.search.advance(self._encoder.encode(waiting[:size]))
            waiting = waiting[size:]
        self._waiting = waiting

    def flush(self) -> None:
        """Add silence, so that the last frames are encoded and the last syllable is written."""
        frames = LAG_FRAMES + -(len(self._waiting) + LAG_FRAMES) % self._chunk_frames
        self.accept(compute_features(np.zeros(HOP), self._kind).repeat(frames, axis=0))
