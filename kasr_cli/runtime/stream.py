"""Streaming recognition with endpointing. Each utterance resets the model, as in training."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT, HOP, SpectrumStream, features_of
from kasr_cli.audio.levels import as_samples
from kasr_cli.audio.vad import VAD_HOP, Activity, SpeechDetector
from kasr_cli.runtime.recognizer import LAG_FRAMES, OnlineUtterance, Recognizer
from kasr_cli.runtime.transcript import Segment
from kasr_cli.runtime.written import written_segments
from kasr_cli.search.factory import is_incremental
from kasr_cli.utils.errors import UserError

SILENCE_SECONDS = 0.8
# A search's work grows with its text, so this bounds it.
_LONGEST_FRAMES = round(30 / FRAME_SHIFT)
# How far back an utterance may begin once it is surely speech, and what it takes before that.
_LEAD_FRAMES, _MARGIN_FRAMES = round(1.28 / FRAME_SHIFT), round(0.2 / FRAME_SHIFT)


class Event(NamedTuple):
    """An utterance's text so far, or with `final`, for good. Times are in seconds."""

    text: str
    final: bool
    start: float
    end: float


class _Chunk(NamedTuple):
    """Frames count from the start of the stream."""

    features: np.ndarray
    end: int
    speech_start: int | None
    is_sure: bool


@dataclass
class _OpenUtterance:
    utterance: OnlineUtterance
    start: int
    changed: int  # when its labels last changed
    labels: tuple[int, ...] = ()
    shown: str = ""


class Stream:
    def __init__(
        self,
        recognizer: Recognizer,
        silence_seconds: float = SILENCE_SECONDS,
        *,
        written: bool = False,
    ) -> None:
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
        self._recognizer, self._written = recognizer, written
        self._pause = silence_seconds / FRAME_SHIFT
        self._reset()

    def _reset(self) -> None:
        chunk_frames = self._recognizer.chunk_frames
        self._spectra = SpectrumStream(chunk_frames)
        self._detector, self._samples = SpeechDetector(), np.zeros(0, np.float32)
        self._now = self._speech_end = self._judged = 0
        # The latest chunks that no text has come from.
        self._lead: deque[_Chunk] = deque(maxlen=1 + math.ceil(_LEAD_FRAMES / chunk_frames))
        self._current: _OpenUtterance | None = None

    def accept(self, samples: np.ndarray) -> list[Event]:
        """Take any number of 16 kHz samples."""
        events: list[Event] = []
        self._samples = np.concatenate([self._samples, samples := as_samples(samples)])
        for spectra in self._spectra.accept(samples):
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
        size = len(spectra) * HOP
        activity, self._samples = self._detector.accept(self._samples[:size]), self._samples[size:]
        speech = [at for at, found in enumerate(activity, self._judged) if found]
        self._now, self._judged = self._now + len(spectra), self._judged + len(activity)
        if speech:
            self._speech_end = (speech[-1] + 1) * VAD_HOP // HOP
        features = features_of(spectra, self._recognizer.features)
        start = speech[0] * VAD_HOP // HOP if speech else None
        self._lead.append(_Chunk(features, self._now, start, Activity.SURE in activity))
        if self._current:
            self._current.utterance.accept(features)
        else:
            self._current = self._begin()

    def _begin(self) -> _OpenUtterance | None:
        if not any(chunk.is_sure for chunk in self._lead):
            return None
        start = next(x.speech_start for x in self._lead if x.speech_start is not None)
        utterance = self._recognizer.start_utterance()
        for chunk in self._lead:
            if chunk.end > start - _MARGIN_FRAMES:
                utterance.accept(chunk.features)
        return _OpenUtterance(utterance, start, changed=self._now)

    def _report(self, current: _OpenUtterance) -> Iterator[Event]:
        now, search = self._now, current.utterance.search
        if (labels := search.hypotheses()[0].labels) != current.labels:
            current.labels, current.changed = labels, now
            self._lead.clear()
            if (text := self._recognizer.results(search)[0].text) != current.shown:
                current.shown = text
                yield self._event(current, text, final=False)
        # In its second half, an ever shorter pause ends a long utterance, so few words are cut.
        pause = self._pause * min(1, 2 * (1 - (now - current.start) / _LONGEST_FRAMES))
        if now - self._speech_end >= pause:
            yield from self._end(current, flush=True)
        elif current.labels and now - current.changed >= self._pause + LAG_FRAMES:
            # Other voices never pause. A word may be starting, which is left to the next one.
            while self._lead[0].end <= now - 2 * LAG_FRAMES:
                self._lead.popleft()
            yield from self._end(current, flush=False)

    def _end(self, current: _OpenUtterance, *, flush: bool) -> Iterator[Event]:
        self._current = None
        if flush:
            current.utterance.flush()
            self._lead.clear()
        text = self._recognizer.results(current.utterance.search)[0].text
        if text and self._written:
            pause = self._pause * FRAME_SHIFT if flush else math.nan
            text = written_segments([Segment(text, 0, 0, [])], pause)[0].text
        if text or current.shown:
            yield self._event(current, text, final=True, latest=None if flush else current.changed)

    def _event(
        self, current: _OpenUtterance, text: str, *, final: bool, latest: int | None = None
    ) -> Event:
        end = min(self._speech_end, latest or self._now)
        return Event(
            text, final, round(current.start * FRAME_SHIFT, 2), round(end * FRAME_SHIFT, 2)
        )
