"""The one recogniser behind `decode`, `transcribe`, `stream` and training's dev score."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT, HOP, compute_features
from kasr_cli.audio.kinds import FRAME_MS, FeatureKind
from kasr_cli.lang.kinds import Topology
from kasr_cli.lang.units import BLANK_ID, SILENCE_ID, Units
from kasr_cli.runtime.network import (
    EncoderStream,
    Network,
    batches_by_duration,
    check_chunk_ms,
    pad_for_delay,
)
from kasr_cli.runtime.segmentation import PASSAGES, Piece, transcribe_in_pieces
from kasr_cli.runtime.transcript import Segment, Transcript, Word, words_of
from kasr_cli.runtime.written import written_transcript
from kasr_cli.search.alignment import align
from kasr_cli.search.factory import SearchFactory
from kasr_cli.search.interface import Labels, Search, TimedSearch, TokenSpan
from kasr_cli.search.options import SearchOptions
from kasr_cli.utils.errors import UserError

# A model that cannot look ahead writes a sound some frames after it.
LAG_FRAMES = round(0.32 / FRAME_SHIFT)


def _flushing(frames: int, chunk_frames: int, kind: FeatureKind) -> np.ndarray:
    """The silence after so many frames that fills a chunk, and lets the last syllable out."""
    count = LAG_FRAMES + -(frames + LAG_FRAMES) % chunk_frames
    return compute_features(np.zeros(HOP), kind).repeat(count, axis=0)


class OnlineUtterance:
    """One utterance's encoder state and search, fed a chunk at a time."""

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
        self.accept(_flushing(len(self._waiting), self._chunk_frames, self._kind))


class Result(NamedTuple):
    text: str
    score: float  # a log-probability
    labels: Labels  # the likeliest of those that spell it


class Recognizer:
    """Runs a network's encoder and a search: on whole utterances, or chunk by chunk."""

    def __init__(
        self, network: Network, units: Units, options: SearchOptions | None = None
    ) -> None:
        self.network, self.units, self.features = network, units, network.features
        self.options = options or SearchOptions()
        self.chunk_frames = 0
        self.search_factory = SearchFactory(network.heads, units, self.options)
        self._start_search = self.search_factory.with_weights(*self.options.weights)

    def with_search(self, start_search: Callable[[], Search]) -> Self:
        other = copy(self)
        other._start_search = start_search
        return other

    def in_chunks(self, chunk_ms: int | None = None) -> Self:
        """A recogniser whose encoder runs chunk by chunk, as in a stream."""
        network = self.network
        if network.why_no_stream:
            raise UserError(f"This model cannot stream: {network.why_no_stream}.")
        chunk_ms = chunk_ms or network.default_chunk_ms
        check_chunk_ms(chunk_ms, network.frame_ms)
        chunked = copy(self)
        chunked.chunk_frames = chunk_ms // FRAME_MS
        return chunked

    def start_utterance(self) -> OnlineUtterance:
        encoder = self.network.open_stream()
        return OnlineUtterance(encoder, self._start_search(), self.features, self.chunk_frames)

    def results(self, search: Search) -> list[Result]:
        """The n-best list of different texts. Labels may differ where their text does not."""
        found: dict[str, Result] = {}
        for labels, score in search.hypotheses():
            text = self.search_factory.text(labels)
            known = found.get(text, Result(text, -np.inf, labels))
            found[text] = known._replace(score=float(np.logaddexp(known.score, score)))
        return sorted(found.values(), key=lambda result: -result.score)

    def recognize(self, batch: Sequence[np.ndarray]) -> Iterator[list[Result]]:
        """The results for each utterance's features."""
        if size := self.chunk_frames:
            flushed = [np.vstack([x, _flushing(len(x), size, self.features)]) for x in batch]
            encoded = self.network.encode(flushed, size * FRAME_MS)
        else:
            encoded = self._encode(batch)
        return (self.results(self._search(frames)) for frames in encoded)

    def _search(self, frames: np.ndarray) -> Search:
        search = self._start_search()
        search.advance(frames)
        return search

    def _encode(self, batch: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self.network.encode([pad_for_delay(one, self.network.delay_ms) for one in batch])

    def recognize_all(
        self, durations: Sequence[float], load: Callable[[int], np.ndarray]
    ) -> Iterator[tuple[int, list[Result]]]:
        """(index, results) for many utterances. `load` gives features, a batch at a time."""
        for batch in batches_by_duration(durations, self.network.batch_seconds):
            yield from zip(batch, self.recognize([load(index) for index in batch]), strict=True)

    def transcribe(
        self, blocks: Iterable[np.ndarray], *, words: bool = True, written: bool = False
    ) -> Transcript:
        """A recording of any length, from its 16 kHz samples."""
        segments = partial(self.segments, words=words or written)  # Punctuation uses the pauses.
        transcript = transcribe_in_pieces(blocks, PASSAGES, segments)
        return written_transcript(transcript) if written else transcript

    def segments(self, pieces: Iterable[Piece], *, words: bool = True) -> Iterator[Segment]:
        """One for each piece."""
        return (self._segment(piece, words) for piece in pieces)

    def _segment(self, piece: Piece, with_words: bool) -> Segment:
        (frames,) = self._encode([compute_features(piece.samples, self.features)])
        search = self._search(frames)
        text, _, labels = self.results(search)[0]
        start = piece.seconds()
        words: list[Word] = []
        if with_words and self.options.graph:
            # The graph's labels are its entries, and the network knows phones.
            labels = tuple(self.units.encode(text))
        if with_words and text and (spans := self._spans(search, frames, labels)):
            words += words_of(self.units, labels, spans, start, self.network.frame_ms / 1000)
        if self.options.graph:
            words = [
                replace(word, text=own) for word, own in zip(words, text.split(), strict=False)
            ]
        return Segment(text, start, piece.seconds(np.inf), words)

    def _spans(self, search: Search, frames: np.ndarray, labels: Labels) -> tuple[TokenSpan, ...]:
        if isinstance(search, TimedSearch):
            return search.spans(labels)
        network = self.network
        if not network.heads.ctc:
            return ()
        scores = network.heads.ctc(frames[network.delay_ms // network.frame_ms :]).copy()
        if network.heads.topology is Topology.HYBRID:  # Silence stands where CTC has blanks.
            scores[:, BLANK_ID] = scores[:, SILENCE_ID]
        return align(scores, labels)
