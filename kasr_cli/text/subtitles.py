"""The text of subtitle files: SRT, VTT, SBV and SAMI."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

_TIMES = re.compile(r"\s*[\d:.,]+\s*-->\s*[\d:.,]+|\d+:\d\d:\d\d\.\d+,\d+:\d\d:\d\d\.\d+$")
_SYNC = re.compile(r"<sync\b[^<>]*>", re.IGNORECASE)
_BREAK = re.compile(r"<(?:br|p)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>|\{\\[^{}]*\}")
_WITHIN = 200  # lines, for the styles and notes before the first cue


def _plain(cue: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", _BREAK.sub(" ", cue))).split())


def cue_texts(lines: Sequence[str]) -> Iterator[str] | None:
    """A line for each cue; None if the lines are no subtitles."""
    if any(map(_SYNC.search, islice(lines, _WITHIN))):
        return map(_plain, _SYNC.split(" ".join(lines))[1:])
    return _timed_texts(lines) if any(map(_TIMES.match, islice(lines, _WITHIN))) else None


def _timed_texts(lines: Sequence[str]) -> Iterator[str]:
    """What precedes a block's times is its name. A block without times is a note or a style."""
    for _, lines_of_block in groupby(lines, lambda line: not line.strip()):
        block = list(lines_of_block)
        starts = [at for at, line in enumerate(block) if _TIMES.match(line)]
        for start, end in zip(starts, [*starts[1:], None], strict=False):
            text = block[start + 1 : end]
            # Without a blank line between two cues, the next one's number follows the text.
            yield _plain(
                " ".join(text[:-1] if end and text and text[-1].strip().isdecimal() else text)
            )
