"""Where a transcript's units and words lie in the audio, and how well they fit it."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch

from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.lang.units import BLANK_ID, UNKNOWN_ID, WORD_START, Units, label_text
from kasr_cli.models.ctc import frames_needed
from kasr_cli.models.libraries import import_torchaudio

# How far a word reaches into the blanks around it, in 10 ms frames. The rest of them is a pause.
_REACH = 80 // FRAME_MS


class Span(NamedTuple):
    symbol: str
    start: int  # in 10 ms frames
    end: int
    confidence: float


class Alignment(NamedTuple):
    words: list[Span]
    units: list[Span]
    score: float
    """The transcript's best path less the best of all paths, in nats a frame. At most 0."""


def force(
    log_probs: np.ndarray, transcript: str, units: Units, subsampling: int, frames: int
) -> Alignment | None:
    """For CTC's [output frames, units], of audio that has `frames` input frames.

    None if the transcript needs more of them.
    """
    symbols, labels = units.split(transcript), units.encode(transcript)
    if len(log_probs) < frames_needed(labels):
        return None
    scores = torch.tensor(log_probs)
    # What the units cannot spell was never taught, so any sound may stand for it.
    scores[:, UNKNOWN_ID] = scores[:, BLANK_ID + 1 :].amax(dim=1)
    best = scores.amax(dim=1)
    if not labels:
        return Alignment([], [], (scores[:, BLANK_ID] - best).mean().item())
    functional = import_torchaudio("kasr align").functional
    (path,), (along,) = functional.forced_align(
        scores[None], torch.tensor([labels]), blank=BLANK_ID
    )
    marks = functional.merge_tokens(path, along.exp(), blank=BLANK_ID)
    spikes, word_of, word = [], [], 0
    for symbol, mark in zip(symbols, marks, strict=True):
        word += symbol.startswith(WORD_START)
        if own := symbol.removeprefix(WORD_START):
            spikes.append(Span(own, mark.start * subsampling, mark.end * subsampling, mark.score))
            word_of.append(word)
    spans = fill_blanks(spikes, word_of, frames)
    groups = (
        [span for _, span in own]
        for _, own in groupby(zip(word_of, spans, strict=True), lambda x: x[0])
    )
    words = [
        Span(text, own[0].start, own[-1].end, fmean(span.confidence for span in own))
        for text, own in zip(label_text(transcript).split(), groups, strict=True)
    ]
    return Alignment(words, spans, (along - best).mean().item())


def fill_blanks(spikes: Sequence[Span], word_of: Sequence[int], frames: int) -> list[Span]:
    """CTC marks a unit for a frame or two. Neighbours share the blanks between them evenly."""
    spans = []
    for at, spike in enumerate(spikes):
        start = (spikes[at - 1].end + spike.start) // 2 if at else 0
        end = (spike.end + spikes[at + 1].start) // 2 if at + 1 < len(spikes) else frames
        if not at or word_of[at - 1] != word_of[at]:
            start = max(start, spike.start - _REACH)
        if at + 1 == len(spikes) or word_of[at + 1] != word_of[at]:
            end = min(end, spike.end + _REACH)
        spans.append(spike._replace(start=start, end=end))
    return spans
