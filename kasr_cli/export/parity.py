"""Comparing an export with the torch model, on speech of other lengths than were traced."""

from collections.abc import Iterator

import numpy as np

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.audio.loading import SAMPLE_RATE, load_audio
from kasr_cli.recipes import sample_speech
from kasr_cli.runtime.network import Network

_SECONDS = (0.37, 3.1, 21.3)
_STREAMED_CHUNKS = 30


def _scores(network: Network, frames: np.ndarray) -> np.ndarray:
    """Log-probabilities, [frames, units]. A Transducer is led through a fixed text."""
    ctc, transducer = network.heads.ctc, network.heads.transducer
    if not transducer:
        assert ctc
        return ctc(frames)
    rows, label, state = [], 0, transducer.initial_state()
    for frame in transducer.listen(frames):
        predicted, state = transducer.predict(np.array([label]), state)
        rows.append(transducer.join(frame, predicted)[0])
        label = (7 * len(rows)) % len(rows[0])
    return np.array(rows)


def outputs(network: Network, chunk_ms: int | None) -> Iterator[np.ndarray]:
    """The scores of a few whole utterances, and of a stream."""
    speech = np.concatenate([load_audio(path) for path in sample_speech()[:12]])
    for seconds in _SECONDS:
        features = compute_features(speech[: round(seconds * SAMPLE_RATE)], network.features)
        yield _scores(network, network.encode([features])[0])
    if chunk_ms:
        size, stream = chunk_ms // FRAME_MS, network.open_stream()
        starts = range(0, len(features) - size, size)[:_STREAMED_CHUNKS]
        yield _scores(
            network, np.concatenate([stream.encode(features[at:][:size]) for at in starts])
        )


def mismatch(expected: list[np.ndarray], found: list[np.ndarray]) -> float:
    """The worst utterance's error, as a share of the spread between its units' scores."""
    if [x.shape for x in expected] != [x.shape for x in found]:
        return np.inf
    pairs = zip(expected, found, strict=True)
    return float(np.max([np.sqrt(np.mean((a - b) ** 2)) / a.std() for a, b in pairs]))
