"""CTC forced alignment: the Viterbi path, and from it the times of units and words."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

import numpy as np

from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.lang.units import BLANK_ID, UNKNOWN_ID, WORD_START, Units
from kasr_cli.search.interface import Labels, TokenSpan
from kasr_cli.text.normalize import label_text

# How far a word reaches into the blanks around it, in 10 ms frames. The rest of them is a pause.
_REACH = 80 // FRAME_MS


def viterbi(log_probs: np.ndarray, labels: Labels) -> list[range]:
    """Each label's frames on the best CTC path. Empty if [frames, units] has too few for any."""
    # The states are the labels, with a blank before, between and after them.
    units = np.full(2 * len(labels) + 1, BLANK_ID)
    units[1::2] = labels
    skips = np.full(len(units), -np.inf)
    skips[3::2] = np.where(np.diff(labels), 0, -np.inf)
    # Two unreachable states go before the first, so that a step is a plain shift.
    best = np.full((len(log_probs) + 1, len(units) + 2), -np.inf)
    best[0, 2] = 0
    for before, after, scores in zip(best, best[1:], log_probs[:, units], strict=False):
        after[2:] = np.maximum(np.maximum(before[2:], before[1:-1]), before[:-2] + skips) + scores
    state = len(units) - 1 - int(best[-1, -2] > best[-1, -1])
    if best[-1, state + 2] == -np.inf:
        return []
    frames: list[list[int]] = [[] for _ in labels]
    for frame in reversed(range(len(log_probs))):
        if state % 2:
            frames[state // 2].append(frame)
        skip, step, stay = best[frame, state : state + 3].tolist()
        ways = [stay, step, skip + skips[state]]
        state -= ways.index(max(ways))
    return [range(held[-1], held[0] + 1) for held in frames]


def align(log_probs: np.ndarray, labels: Labels) -> tuple[TokenSpan, ...]:
    return tuple(
        TokenSpan(frames.start, frames.stop, max(log_probs.item(frame, label) for frame in frames))
        for label, frames in zip(labels, viterbi(log_probs, labels), strict=False)
    )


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


def force_align(
    log_probs: np.ndarray, transcript: str, units: Units, subsampling: int, frames: int
) -> Alignment | None:
    """For CTC's [output frames, units], of audio that has `frames` input frames.

    None if the transcript needs more of them.
    """
    symbols, labels = units.split(transcript), units.encode(transcript)
    scores = log_probs.copy()
    # The model never learnt what its units cannot spell, so any sound may stand for it.
    scores[:, UNKNOWN_ID] = scores[:, BLANK_ID + 1 :].max(axis=1)
    path = viterbi(scores, tuple(labels))
    if not len(scores) or len(path) < len(labels):
        return None
    along = scores[:, BLANK_ID].copy()
    spikes, word_of, word = [], [], 0
    for symbol, label, held in zip(symbols, labels, path, strict=True):
        along[held] = scores[held, label]
        word += symbol.startswith(WORD_START)
        if own := symbol.removeprefix(WORD_START):
            confidence = float(np.exp(along[held]).mean())
            spikes.append(Span(own, held.start * subsampling, held.stop * subsampling, confidence))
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
    return Alignment(words, spans, float((along - scores.max(axis=1)).mean()))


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
