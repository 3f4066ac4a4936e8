"""What a search needs of a G2P network, in torch or in ONNX, and an ensemble of several."""

from collections.abc import Callable, Sequence

import numpy as np

END = 0
"""The label that ends a pronunciation. It is also the cue that starts one."""

Decoder = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Goes on from some of its rows, [rows], with their next cues, [rows, steps].

It gives probabilities, [rows, steps, labels]. A cue is the phone before, or for a model of
junctures the choices at that place.
"""

Network = Callable[[np.ndarray], Decoder]
"""Reads words of one length, [words, letters, features]. Its decoder has a row for each."""


def ensemble(networks: Sequence[Network]) -> Network:
    """Averages the members' probabilities at every step."""

    def read(letters: np.ndarray) -> Decoder:
        decoders = [network(letters) for network in networks]
        return lambda rows, cues: np.mean([decode(rows, cues) for decode in decoders], axis=0)

    return read
