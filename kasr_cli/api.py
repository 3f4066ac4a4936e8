"""kasr from Python. With an export folder, it loads neither torch nor lhotse."""

import os
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kasr_cli.audio.levels import as_samples, normalize_level
from kasr_cli.audio.loading import BLOCK_FRAMES, SAMPLE_RATE, resample_blocks
from kasr_cli.audio.recordings import read_recording
from kasr_cli.runtime.model_folder import open_model
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.runtime.stream import SILENCE_SECONDS, Event, Stream
from kasr_cli.runtime.transcript import Segment, Transcript, Word
from kasr_cli.search.options import Method, SearchOptions
from kasr_cli.utils.errors import UserError

if TYPE_CHECKING:
    from kasr_cli.runtime.whisper_recognizer import WhisperRecognizer

__all__ = ["Event", "Model", "Segment", "Stream", "Transcript", "UserError", "Word", "load"]


class Model:
    def __init__(self, recognizer: "Recognizer | WhisperRecognizer") -> None:
        self._recognizer = recognizer

    def transcribe(
        self,
        audio: str | os.PathLike[str] | np.ndarray,
        rate: int = SAMPLE_RATE,
        *,
        written: bool = False,
    ) -> Transcript:
        """A file, or samples at `rate`: floats from -1 to 1 or int16, as [frames(, channels)].

        `written` writes numbers as digits, and punctuates.
        """
        if isinstance(audio, str | os.PathLike):
            return self._recognizer.transcribe(read_recording(Path(audio)), written=written)
        if not 1000 <= rate <= 1_000_000:
            raise UserError(f"rate is in samples a second, such as 16000, not {rate}.")
        samples = normalize_level(as_samples(audio))
        blocks = (samples[at : at + BLOCK_FRAMES] for at in range(0, len(samples), BLOCK_FRAMES))
        return self._recognizer.transcribe(resample_blocks(blocks, rate), written=written)

    def open_stream(
        self,
        *,
        chunk_ms: int | None = None,
        silence: float = SILENCE_SECONDS,
        written: bool = False,
    ) -> Stream:
        """A stream of 16 kHz samples. A pause of `silence` seconds ends an utterance."""
        return Stream(self._recognizer.in_chunks(chunk_ms), silence, written=written)


def load(
    folder: str | os.PathLike[str],
    *,
    method: str | None = None,
    beam: int | None = None,
    max_symbols: int | None = None,
    ctc_weight: float | None = None,
    lm: str | os.PathLike[str] | None = None,
    lm_weight: float | None = None,
    length_bonus: float | None = None,
    hotwords: str | os.PathLike[str] | Iterable[str] | None = None,
    hotword_boost: float | None = None,
    graph: str | os.PathLike[str] | None = None,
    threads: int | None = None,
) -> Model:
    """Open a model folder, an export folder or a Whisper, with `kasr transcribe`'s options.

    `hotwords` is a file, or a list of the phrases themselves.
    """
    if method is not None and method not in list(Method):
        raise UserError(f"There is no method {method}. Choose from {', '.join(Method)}.")
    for name, count in [("beam", beam), ("max_symbols", max_symbols), ("threads", threads)]:
        if count is not None and not (isinstance(count, Integral) and count > 0):
            raise UserError(f"{name} is a whole number from 1 up, not {count!r}.")
    phrases: Path | tuple[str, ...] | None = None
    if hotwords is not None:
        phrases = Path(hotwords) if isinstance(hotwords, str | os.PathLike) else tuple(hotwords)
    options = SearchOptions(
        Method(method) if method else None,
        beam,
        max_symbols,
        ctc_weight,
        lm=Path(lm) if lm else None,
        lm_weight=lm_weight,
        length_bonus=length_bonus,
        hotwords=phrases,
        hotword_boost=hotword_boost,
        graph=Path(graph) if graph else None,
    )
    return Model(open_model(Path(folder)).load_recognizer(options, threads))
