"""The one recogniser behind `decode`, `transcribe`, `stream` and training's dev score."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT, compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.loading import check_length, load_audio, probe
from kasr_cli.lang.units import Units
from kasr_cli.runtime.network import Network
from kasr_cli.runtime.utterance import Utterance
from kasr_cli.search.choice import choose_search
from kasr_cli.search.interface import Search
from kasr_cli.search.options import SearchOptions

_BATCH_SECONDS = 60


class Result(NamedTuple):
    text: str
    score: float  # a log-probability


class Recognizer:
    """With `chunk_ms`, the encoder hears an utterance in chunks, as in a stream."""

    def __init__(
        self,
        network: Network,
        units: Units,
        features: FeatureKind,
        options: SearchOptions | None = None,
        chunk_ms: int | None = None,
    ) -> None:
        self.network, self.units, self.features = network, units, features
        self.options = options or SearchOptions()
        self.chunk_frames = 0
        if chunk_ms:
            network.check_streams(chunk_ms)
            self.chunk_frames = round(chunk_ms / 1000 / FRAME_SHIFT)
        self._start_search = choose_search(network.heads, self.options)

    def start_utterance(self) -> Utterance:
        encoder = self.network.open_stream()
        return Utterance(encoder, self._start_search(), self.features, self.chunk_frames)

    def results(self, search: Search) -> list[Result]:
        """Different texts, the best first. Labels may differ where their text does not."""
        scores: dict[str, float] = {}
        for labels, score in search.hypotheses():
            text = self.units.decode(labels)
            scores[text] = float(np.logaddexp(scores.get(text, -np.inf), score))
        return sorted(map(Result._make, scores.items()), key=lambda result: -result.score)

    def recognize(self, batch: Sequence[np.ndarray]) -> Iterator[list[Result]]:
        """The results for each utterance's features."""
        if self.chunk_frames:
            for features in batch:
                utterance = self.start_utterance()
                utterance.accept(features)
                utterance.flush()
                yield self.results(utterance.search)
        else:
            for frames in self.network.encode(batch):
                search = self._start_search()
                search.advance(frames)
                yield self.results(search)

    def recognize_all(
        self, durations: Sequence[float], load: Callable[[int], np.ndarray]
    ) -> Iterator[tuple[int, list[Result]]]:
        """(index, results) for many utterances. `load` gives features, a batch at a time."""
        waiting = sorted(range(len(durations)), key=durations.__getitem__)
        while waiting:
            size = max(1, int(_BATCH_SECONDS / max(1, durations[waiting[-1]])))
            batch = waiting[-size:]
            del waiting[-size:]
            yield from zip(batch, self.recognize([load(index) for index in batch]), strict=True)

    def transcribe(self, path: Path) -> str:
        check_length(path, probe(path).duration)
        (results,) = self.recognize([compute_features(load_audio(path), self.features)])
        return results[0].text
