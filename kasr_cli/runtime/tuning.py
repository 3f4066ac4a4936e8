"""Finding a language model's weight and length bonus on a dev set."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kasr_cli.console import log
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.scoring.rates import ErrorCount, character_errors
from kasr_cli.search.interface import Hypothesis
from kasr_cli.search.options import RANGES

# A heavier model shortens the text, so the best bonus rises with the weight: hence the diagonal.
_MOVES = [(0.1, 0.25), (-0.1, -0.25), (0.1, 0), (-0.1, 0), (0, 0.25), (0, -0.25)]


class Tuned(NamedTuple):
    cer: float
    lm_weight: float
    length_bonus: float


class _Recorder:
    """A search that only keeps the encoder's frames, so that it runs once for all settings."""

    def __init__(self) -> None:
        self.pieces: list[np.ndarray] = []

    def advance(self, frames: np.ndarray) -> None:
        self.pieces.append(frames)

    def hypotheses(self) -> list[Hypothesis]:
        return [Hypothesis((), 0)]


def climb(error: Callable[[float, float], float], here: tuple[float, float]) -> Tuned:
    """From here to a setting that no neighbour beats: in long strides, then short ones."""
    (least_weight, most_weight), (least, most) = RANGES["lm_weight"], RANGES["length_bonus"]
    error = cache(error)
    for stride in (2, 1):
        while True:
            near = [(round(here[0] + stride * a, 2), here[1] + stride * b) for a, b in _MOVES]
            near = [
                (a, b) for a, b in near if least_weight <= a <= most_weight and least <= b <= most
            ]
            if not (better := next((one for one in near if error(*one) < error(*here)), None)):
                break
            here = better
    return Tuned(error(*here), *here)


def tune(
    recognizer: Recognizer, references: Sequence[str], load: Callable[[int], np.ndarray]
) -> Tuned:
    """`load` gives the features that a reference is the transcript of."""
    recorders = [_Recorder() for _ in references]
    recording = recognizer.with_search(iter(recorders).__next__)
    for at in range(len(references)):
        next(recording.recognize([load(at)]))

    def cer(weight: float, bonus: float) -> float:
        start, count = recognizer.searches.starter(weight, bonus), ErrorCount()
        for reference, recorder in zip(references, recorders, strict=True):
            search = start()
            for frames in recorder.pieces:
                search.advance(frames)
            count += character_errors(reference, recognizer.results(search)[0].text)
        log.info("Weight %.1f, bonus %.2f: CER %.2f%%", weight, bonus, count.rate)
        return count.rate

    return climb(cer, recognizer.options.weights)
