"""Streaming recognition with endpointing. Each utterance resets the model, as in training."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT, SpectrumStream, features_of
from kasr_cli.audio.levels import as_samples
from kasr_cli.audio.silence import SilenceDetector
from kasr_cli.runtime.recognizer import LAG_FRAMES, OnlineUtterance, Recognizer
from kasr_cli.search.factory import is_incremental
from kasr_cli.utils.errors import UserError

SILENCE_SECONDS = 0.8
# A search's work grows with its text, so this bounds it.
_LONGEST_FRAMES = round(30 / FRAME_SHIFT)


class Event(NamedTuple):
    """An utterance's text so far, or with `final`, for good. Times are in seconds."""

    text: str
    final: bool
    start: float
    end: float


@dataclass
class _OpenUtterance:
    """The utterance in hand. Frames count from the start of the stream."""

    utterance: OnlineUtterance
    start: int
    changed: int  # when its labels last changed
    labels: tuple[int, ...] = ()
    shown: str = ""


class Stream:
    def __init__(self, recognizer: Recognizer, silence_seconds: float = SILENCE_SECONDS) -> None:
        if not is_incremental(recognizer.network.heads, recognizer.options):
            if recognizer.options.graph:
                raise UserError("--backend k2 needs the whole utterance. Use the default.")
            other = (
                " Use its CTC head: --method ctc-greedy." if recognizer.network.heads.ctc else ""
            )
            raise UserError(
                f"This model cannot stream: its attention decoder needs the whole utterance.{other}"
            )
        if not 0.2 <= silence_seconds <= 10:
            raise UserError(f"--silence takes 0.2 to 10 seconds, not {silence_seconds}.")
        self._recognizer = recognizer
        self._pause = silence_seconds / FRAME_SHIFT
        self._reset()

    def _reset(self) -> None:
        chunk_frames = self._recognizer.chunk_frames
        self._spectra = SpectrumStream(chunk_frames)
        self._detector = SilenceDetector()
        # The latest chunks that no text has come from: a word starts before it is loud.
        self._lead: deque[np.ndarray] = deque(maxlen=1 + math.ceil(LAG_FRAMES / chunk_frames))
        self._current: _OpenUtterance | None = None

    def accept(self, samples: np.ndarray) -> list[Event]:
        """Take any number of 16 kHz samples."""
        events: list[Event] = []
        for spectra in self._spectra.accept(as_samples(samples)):
            self._accept_spectra(spectra)
            if self._current:
                events += self._report(self._current)
        return events

    def finish(self) -> list[Event]:
        """The audio has ended. Any more is the start of a new stream."""
        for spectra in self._spectra.finish():
            self._accept_spectra(spectra)
        current = self._current or self._begin()
        events = list(self._end(current, flush=True)) if current else []
        self._reset()
        return events

    def _accept_spectra(self, spectra: np.ndarray) -> None:
        self._detector.accept(spectra)
        self._lead.append(features_of(spectra, self._recognizer.features))
        if self._current:
            self._current.utterance.accept(self._lead[-1])
        else:
            self._current = self._begin()

    def _begin(self) -> _OpenUtterance | None:
        now = self._detector.frames
        start = self._detector.first_sound(now - sum(map(len, self._lead)))
        if start is None:
            return None
        utterance = self._recognizer.start_utterance()
        utterance.accept(np.concatenate(self._lead))
        return _OpenUtterance(utterance, start, changed=now)

    def _report(self, current: _OpenUtterance) -> Iterator[Event]:
        now, search = self._detector.frames, current.utterance.search
        if (labels := search.hypotheses()[0].labels) != current.labels:
            current.labels, current.changed = labels, now
            self._lead.clear()
            if (text := self._recognizer.results(search)[0].text) != current.shown:
                current.shown = text
                yield self._event(current, text, final=False)
        # In its second half, an ever shorter pause ends a long utterance, so few words are cut.
        pause = self._pause * min(1, 2 * (1 - (now - current.start) / _LONGEST_FRAMES))
        if now - self._detector.sound_end >= pause:
            yield from self._end(current, flush=True)
        elif current.labels and now - current.changed >= self._pause + LAG_FRAMES:
            # A noisy room is never silent. A word may be starting, which is left to the next one.
            yield from self._end(current, flush=False)

    def _end(self, current: _OpenUtterance, *, flush: bool) -> Iterator[Event]:
        self._current = None
        if flush:
            current.utterance.flush()
            self._lead.clear()
        text = self._recognizer.results(current.utterance.search)[0].text
        if text or current.shown:
            yield self._event(current, text, final=True, latest=None if flush else current.changed)

    def _event(
        self, current: _OpenUtterance, text: str, *, final: bool, latest: int | None = None
    ) -> Event:
        end = min(self._detector.sound_end, latest or self._detector.frames)
        return Event(
            text, final, round(current.start * FRAME_SHIFT, 2), round(end * FRAME_SHIFT, 2)
        )
