"""Running Whisper in faster-whisper, without its loops and its text for silence."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps

from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.runtime.transcript import Segment, Transcript, Word
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.parallel import usable_cores

# In samples: what Whisper hears at a time, and what is kept around the speech in it.
_WINDOW, _MARGIN = 30 * SAMPLE_RATE, SAMPLE_RATE
_VAD = VadOptions(threshold=0.35, min_silence_duration_ms=100, speech_pad_ms=0)
# Fast Korean takes about 10 tokens a second. A loop runs on to the limit.
_TOKENS_A_SECOND, _SPARE_TOKENS, _MAX_TOKENS = 15, 16, 440
_LOOP, _SHORTEST_LOOP = re.compile(r"(\D.{0,40}?)\1{3,}"), 12


def has_loop(text: str) -> bool:
    """네 네 네 네 is speech, and 100000 a number."""
    return any(len(found[0]) >= _SHORTEST_LOOP for found in _LOOP.finditer(text.replace(" ", "")))


def _window_end(speech: list[tuple[int, int]]) -> int:
    """The middle of the longest pause that reaches into the window's second half."""
    edges = [(0, 0), *speech, (_WINDOW, _WINDOW)]
    pauses = [(max(a, _WINDOW // 2), b) for (_, a), (b, _) in pairwise(edges) if b > _WINDOW // 2]
    return sum(max(pauses, key=lambda pause: pause[1] - pause[0])) // 2


def speech_windows(blocks: Iterable[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
    """The first sample's place and the samples, for each stretch of up to 30 s that has speech."""
    start, waiting = 0, np.zeros(0, np.float32)
    for block in chain(blocks, [None]):
        if block is not None:
            waiting = np.concatenate([waiting, block], dtype=np.float32)
        while len(waiting) > (0 if block is None else _WINDOW):
            found = get_speech_timestamps(waiting[:_WINDOW], _VAD)
            speech = [(one["start"], one["end"]) for one in found]
            end = _window_end(speech) if len(waiting) > _WINDOW else len(waiting)
            if speech := [one for one in speech if one[0] < end]:
                first = max(0, speech[0][0] - _MARGIN)
                yield start + first, waiting[first : min(end, speech[-1][1] + _MARGIN)]
            start, waiting = start + end, waiting[end:]


class WhisperRecognizer:
    def __init__(self, folder: Path, beam: int, threads: int | None) -> None:
        self._beam = beam
        try:
            self._model = WhisperModel(
                str(folder), "cpu", compute_type="int8", cpu_threads=threads or usable_cores()
            )
        except RuntimeError as error:
            raise UserError(f"{folder} is damaged. Remove or restore it. {error}") from None
        if not self._model.model.is_multilingual:
            raise UserError("This Whisper knows only English. Take one whose name lacks .en.")

    def in_chunks(self, chunk_ms: int | None = None) -> NoReturn:
        raise UserError("Whisper cannot stream" + (". Drop --chunk-ms." if chunk_ms else "."))

    def transcribe(self, blocks: Iterable[np.ndarray], *, words: bool = True) -> Transcript:
        """A recording of any length, from its 16 kHz samples."""
        sizes: list[int] = []

        def counted() -> Iterator[np.ndarray]:
            for block in blocks:
                sizes.append(len(block))
                yield block

        found = (self._segment(*window, words) for window in speech_windows(counted()))
        segments = [segment for segment in found if segment.text]
        return Transcript(round(sum(sizes) / SAMPLE_RATE, 3), segments)

    def _decode(self, samples: np.ndarray, words: bool) -> Any:
        """faster-whisper's segment, or None. Its own remedy for a loop samples at random."""
        limit = min(_MAX_TOKENS, _SPARE_TOKENS + _TOKENS_A_SECOND * len(samples) // SAMPLE_RATE)
        for no_repeats in (0, 3):
            segments, _ = self._model.transcribe(
                samples,
                language="ko",
                beam_size=self._beam,
                temperature=0,
                without_timestamps=True,
                word_timestamps=words,
                max_new_tokens=limit,
                no_repeat_ngram_size=no_repeats,
            )
            # A second segment would be of what follows the last word.
            found = next(iter(segments), None)
            if not found or not (has_loop(found.text) or len(found.tokens) >= limit - 1):
                break
        return found

    def _segment(self, first: int, samples: np.ndarray, with_words: bool) -> Segment:
        def seconds(offset: float) -> float:
            return round(float(first / SAMPLE_RATE + min(offset, len(samples) / SAMPLE_RATE)), 2)

        found = self._decode(samples, with_words)
        words = [
            Word(text, seconds(word.start), seconds(word.end), round(float(word.probability), 3))
            for word in (found and found.words) or ()
            if (text := word.word.strip())
        ]
        text = " ".join(found.text.split()) if found else ""
        return Segment(text, seconds(0), seconds(np.inf), words)
