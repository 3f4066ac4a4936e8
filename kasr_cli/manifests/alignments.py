"""An alignment in a lhotse cut, and from there as CTM and as a Praat TextGrid.

In all three, times count from the start of the recording.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from praatio import textgrid

from kasr_cli.audio.features import FRAME_SHIFT
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import SILENCE
from kasr_cli.manifests.manifest import Fields
from kasr_cli.search.alignment import Alignment, Span
from kasr_cli.text.normalize import label_text

SCORE, WORDS = "alignment_score", "word"
_NOT_IN_FILE_NAMES = re.compile(r'[%/\\:*?"<>|\x00-\x1f]|^\.')


def _with_pauses(spans: Sequence[Span], start: int, end: int) -> Iterator[Span]:
    for span in spans:
        if span.start > start:
            yield Span(SILENCE, start, span.start, math.nan)
        yield span
        start = span.end
    if end > start:
        yield Span(SILENCE, start, end, math.nan)


def with_alignment(cut: Fields, alignment: Alignment | None, kind: UnitKind, frames: int) -> Fields:
    """Each supervision gets its own words, and their units. An earlier alignment goes."""

    def item(span: Span) -> list[Any]:
        start, end = (min(at * FRAME_SHIFT, cut["duration"]) for at in (span.start, span.end))
        confidence = None if math.isnan(span.confidence) else round(span.confidence, 3)
        return [span.symbol, round(cut["start"] + start, 6), round(end - start, 6), confidence]

    parts = sorted(cut["supervisions"], key=lambda part: part["start"])
    for part in parts:
        part.pop("alignment", None)
    if alignment:
        words, start = iter(alignment.words), 0
        for part in parts:
            own = list(islice(words, len(label_text(part.get("text") or "").split())))
            end = frames if part is parts[-1] else own[-1].end if own else start
            units = [span for span in alignment.units if start <= span.start < end]
            tier = list(_with_pauses(units, start, end)) if kind is UnitKind.PHONE else units
            part["alignment"] = {WORDS: list(map(item, own)), kind.value: list(map(item, tier))}
            start = end
    score = round(alignment.score, 4) if alignment else None
    return cut | {"custom": (cut.get("custom") or {}) | {SCORE: score}}


def _tiers(cut: Fields) -> dict[str, list[list[Any]]]:
    tiers: dict[str, list[list[Any]]] = {}
    for part in sorted(cut["supervisions"], key=lambda part: part["start"]):
        for name, items in part.get("alignment", {}).items():
            tiers.setdefault(name, []).extend(items)
    return tiers


def ctm_lines(cut: Fields) -> Iterator[str]:
    """`recording channel start duration word confidence`, with channels from 1."""
    recording = "_".join(cut.get("recording", cut)["id"].split())
    for word, start, duration, confidence in _tiers(cut).get(WORDS, ()):
        yield f"{recording} {cut['channel'] + 1} {start:.3f} {duration:.3f} {word} {confidence}\n"


def write_textgrid(cut: Fields, folder: Path) -> None:
    if not (tiers := _tiers(cut)):
        return
    first, last = cut["start"], round(cut["start"] + cut["duration"], 6)
    grid = textgrid.Textgrid(first, last)
    for name, items in tiers.items():
        ends = [round(start + duration, 6) for _, start, duration, _ in items]
        # Rounding must not make one run into the next.
        ends = list(map(min, ends, [*(start for _, start, *_ in items[1:]), last]))
        entries = [(max(first, x[1]), end, x[0]) for x, end in zip(items, ends, strict=True)]
        grid.addTier(textgrid.IntervalTier(f"{name}s", entries, first, last))
    name = _NOT_IN_FILE_NAMES.sub(lambda found: f"%{ord(found[0]):02X}", cut["id"])
    grid.save(str(folder / f"{name}.TextGrid"), "long_textgrid", includeBlankSpaces=True)
