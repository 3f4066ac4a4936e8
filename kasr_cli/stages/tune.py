"""Stage 6, `kasr tune`: the LM weight and length bonus with the lowest CER on dev."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kasr_cli.manifests.cuts import feature_sources, load_features
from kasr_cli.manifests.manifest import MADE_BY_FEATURES, read_manifest, references
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.scoring.rates import ErrorCount, character_errors
from kasr_cli.search.interface import Hypothesis
from kasr_cli.search.options import RANGES, SearchOptions
from kasr_cli.stages.decode import decoding_inputs
from kasr_cli.utils.console import log
from kasr_cli.utils.files import content_hash, read_text, write_text
from kasr_cli.utils.outputs import Outputs
from kasr_cli.utils.stamps import Stamp

# A higher LM weight shortens the text, so the best bonus rises with it: hence the diagonal.
_MOVES = [(0.1, 0.25), (-0.1, -0.25), (0.1, 0), (-0.1, 0), (0, 0.25), (0, -0.25)]


def tune_on_cuts(
    model: ModelFolder,
    cuts: Path,
    out: Path,
    options: SearchOptions,
    chunk_ms: int | None = None,
    threads: int | None = None,
    overwrite: bool | None = None,
) -> tuple[float, float]:
    """The LM weight and the length bonus, which `out` keeps as options."""
    rows = read_manifest(cuts, MADE_BY_FEATURES)
    refs, hashes = references(rows, cuts), map(content_hash, model.files + options.files)
    outputs = Outputs("tune", [out], decoding_inputs(model, cuts, rows, options), overwrite)
    inputs = [options.method, options.beam, chunk_ms, *hashes, *refs]
    stamp = Stamp(outputs, [*inputs, *feature_sources(rows, model.features)], magic=b"--lm-weight")
    with stamp.making() as draft:
        if draft:
            recognizer = model.load_recognizer(options, threads, chunk_ms)
            best = tune(recognizer, refs, lambda at: load_features(rows[at], model.features))
            text = f"--lm-weight={best.lm_weight} --length-bonus={best.length_bonus}\n"
            write_text(draft / out.name, text)
    weight, bonus = (float(option.partition("=")[2]) for option in read_text(out).split())
    return weight, bonus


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


def hill_climb(error: Callable[[float, float], float], here: tuple[float, float]) -> Tuned:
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


def tune(recognizer: Recognizer, refs: Sequence[str], load: Callable[[int], np.ndarray]) -> Tuned:
    """`load` gives the features that a reference is the transcript of."""
    recorders = [_Recorder() for _ in refs]
    recording = recognizer.with_search(iter(recorders).__next__)
    for at in range(len(refs)):
        next(recording.recognize([load(at)]))

    def cer(weight: float, bonus: float) -> float:
        start, count = recognizer.search_factory.with_weights(weight, bonus), ErrorCount()
        for reference, recorder in zip(refs, recorders, strict=True):
            search = start()
            for frames in recorder.pieces:
                search.advance(frames)
            count += character_errors(reference, recognizer.results(search)[0].text)
        log.info("Weight %.1f, bonus %.2f: CER %.2f%%", weight, bonus, count.rate)
        return count.rate

    best = hill_climb(cer, recognizer.options.weights)
    if recognizer.options.graph or (without := cer(0.0, 0.0)) >= best.cer:
        return best
    return Tuned(without, 0.0, 0.0)
