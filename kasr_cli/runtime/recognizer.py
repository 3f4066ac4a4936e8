"""The one recogniser behind `decode`, `transcribe`, `stream` and training's dev score."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT
from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.audio.loading import SAMPLE_RATE
from kasr_cli.errors import UserError
from kasr_cli.lang.kinds import Topology
from kasr_cli.lang.units import BLANK_ID, SILENCE_ID, Units
from kasr_cli.runtime.network import Network, batches_by_duration, check_chunk_ms, prolonged
from kasr_cli.runtime.pauses import Piece, cut_at_pauses
from kasr_cli.runtime.transcript import Segment, Transcript, Word, words_of
from kasr_cli.runtime.utterance import Utterance
from kasr_cli.search.alignment import align
from kasr_cli.search.interface import Labels, Mark, MarkingSearch, Search
from kasr_cli.search.options import SearchOptions
from kasr_cli.search.searches import Searches


class Result(NamedTuple):
    text: str
    score: float  # a log-probability
    labels: Labels  # the likeliest of those that spell it


class Recognizer:
    def __init__(
        self, network: Network, units: Units, options: SearchOptions | None = None
    ) -> None:
        self.network, self.units, self.features = network, units, network.features
        self.options = options or SearchOptions()
        self.chunk_frames = 0
        self.searches = Searches(network.heads, units, self.options)
        self._start_search = self.searches.starter(*self.options.weights)

    def with_search(self, start_search: Callable[[], Search]) -> Self:
        other = copy(self)
        other._start_search = start_search
        return other

    def in_chunks(self, chunk_ms: int | None = None) -> Self:
        """A recogniser whose encoder hears an utterance as in a stream."""
        network = self.network
        if network.why_no_stream:
            raise UserError(f"This model cannot stream: {network.why_no_stream}.")
        chunk_ms = chunk_ms or network.usual_chunk_ms
        check_chunk_ms(chunk_ms, network.frame_ms)
        chunked = copy(self)
        chunked.chunk_frames = chunk_ms // FRAME_MS
        return chunked

    def start_utterance(self) -> Utterance:
        encoder = self.network.open_stream()
        return Utterance(encoder, self._start_search(), self.features, self.chunk_frames)

    def results(self, search: Search) -> list[Result]:
        """Different texts, the best first. Labels may differ where their text does not."""
        found: dict[str, Result] = {}
        for labels, score in search.hypotheses():
            text = self.searches.text(labels)
            known = found.get(text, Result(text, -np.inf, labels))
            found[text] = known._replace(score=float(np.logaddexp(known.score, score)))
        return sorted(found.values(), key=lambda result: -result.score)

    def recognize(self, batch: Sequence[np.ndarray]) -> Iterator[list[Result]]:
        """The results for each utterance's features."""
        if self.chunk_frames:
            for features in batch:
                utterance = self.start_utterance()
                utterance.accept(features)
                utterance.flush()
                yield self.results(utterance.search)
        else:
            for frames in self._encode(batch):
                search = self._start_search()
                search.advance(frames)
                yield self.results(search)

    def _encode(self, batch: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self.network.encode([prolonged(one, self.network.delay_ms) for one in batch])

    def recognize_all(
        self, durations: Sequence[float], load: Callable[[int], np.ndarray]
    ) -> Iterator[tuple[int, list[Result]]]:
        """(index, results) for many utterances. `load` gives features, a batch at a time."""
        for batch in batches_by_duration(durations):
            yield from zip(batch, self.recognize([load(index) for index in batch]), strict=True)

    def transcribe(self, blocks: Iterable[np.ndarray], *, words: bool = True) -> Transcript:
        """A recording of any length, from its 16 kHz samples."""
        samples = 0

        def counted() -> Iterator[np.ndarray]:
            nonlocal samples
            for block in blocks:
                samples += len(block)
                yield block

        pieces = cut_at_pauses(counted(), self.features)
        segments = [found for piece in pieces if (found := self._segment(piece, words)).text]
        return Transcript(round(samples / SAMPLE_RATE, 3), segments)

    def _segment(self, piece: Piece, with_words: bool) -> Segment:
        (frames,), search = self._encode([piece.features]), self._start_search()
        search.advance(frames)
        text, _, labels = self.results(search)[0]
        start, end = (FRAME_SHIFT * (piece.start + at) for at in (0, len(piece.features)))
        words: list[Word] = []
        if with_words and self.options.graph:
            # The graph's labels are its entries, and the network knows phones.
            labels = tuple(self.units.encode(text))
        if with_words and text and (marks := self._marks(search, frames, labels)):
            words += words_of(self.units, labels, marks, start, self.network.frame_ms / 1000)
        if self.options.graph:
            words = [
                replace(word, text=own) for word, own in zip(words, text.split(), strict=False)
            ]
        return Segment(text, round(start, 2), round(end, 2), words)

    def _marks(self, search: Search, frames: np.ndarray, labels: Labels) -> tuple[Mark, ...]:
        if isinstance(search, MarkingSearch):
            return search.marks(labels)
        network = self.network
        if not network.heads.ctc:
            return ()
        scores = network.heads.ctc(frames[network.delay_ms // network.frame_ms :]).copy()
        if network.heads.topology is Topology.HYBRID:  # Silence stands where CTC has blanks.
            scores[:, BLANK_ID] = scores[:, SILENCE_ID]
        return align(scores, labels)
