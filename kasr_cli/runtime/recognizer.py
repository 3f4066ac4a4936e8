"""The one recogniser behind `decode`, `transcribe` and training's dev score."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.loading import check_length, load_audio, probe
from kasr_cli.lang.units import Units
from kasr_cli.search.ctc import greedy_search
from kasr_cli.search.interface import CtcNetwork

_BATCH_SECONDS = 60


@dataclass(frozen=True)
class Recognizer:
    network: CtcNetwork
    units: Units
    features: FeatureKind

    def recognize(self, batch: Sequence[np.ndarray]) -> list[str]:
        """The text of each utterance's features."""
        return [self.units.decode(greedy_search(x)) for x in self.network.log_probs(batch)]

    def recognize_all(
        self, durations: Sequence[float], load: Callable[[int], np.ndarray]
    ) -> Iterator[tuple[int, str]]:
        """(index, text) for many utterances. `load` gives features, a batch's worth at a time."""
        waiting = sorted(range(len(durations)), key=durations.__getitem__)
        while waiting:
            size = max(1, int(_BATCH_SECONDS / max(1, durations[waiting[-1]])))
            batch = waiting[-size:]
            del waiting[-size:]
            yield from zip(batch, self.recognize([load(index) for index in batch]), strict=True)

    def transcribe(self, path: Path) -> str:
        check_length(path, probe(path).duration)
        return self.recognize([compute_features(load_audio(path), self.features)])[0]
