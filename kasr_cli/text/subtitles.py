"""The cues of subtitle files: SRT, VTT, SBV and SAMI."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

SUBTITLE_ENDINGS = (".srt", ".vtt", ".smi", ".sami", ".sbv")
_CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):(\d\d(?:[.,]\d+)?)")
_TIMES = re.compile(r"\s*([\d:.,]+)\s*-->\s*([\d:.,]+)|(\d+:\d\d:\d\d\.\d+),(\d+:\d\d:\d\d\.\d+)$")
_SYNC = re.compile(r"(<sync\b[^<>]*>)", re.IGNORECASE)
_SYNC_TIME = re.compile(r"""\b(start|end)\s*=\s*["']?(\d{1,12})""", re.IGNORECASE)
_PARAGRAPH = re.compile(r"(<p\b[^<>]*>)", re.IGNORECASE)
_CLASS = re.compile(r"""\bclass\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_BREAK = re.compile(r"<br\b[^<>]*>|\n", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>|\{\\[^{}]*\}")
_WITHIN = 200  # lines, for the styles and notes before the first cue


class Cue(NamedTuple):
    """Times are in seconds. None is one that the file lacks, or that cannot be read."""

    start: float | None
    end: float | None
    lines: list[str]  # without tags
    language: str = ""  # SAMI's class


def clock_seconds(written: str) -> float | None:
    """Of 1:02.5 or 00:01:02,500."""
    if not (clock := _CLOCK.fullmatch(written)):
        return None
    return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))


def _plain_lines(text: str) -> list[str]:
    lines = (html.unescape(_TAG.sub("", line)).split() for line in _BREAK.split(text))
    return [" ".join(words) for words in lines if words]


def read_cues(lines: Sequence[str]) -> list[Cue] | None:
    """In the file's order; None if the lines are no subtitles."""
    if any(map(_SYNC.search, islice(lines, _WITHIN))):
        return _sami_cues(" ".join(lines))
    return list(_timed_cues(lines)) if any(map(_TIMES.match, islice(lines, _WITHIN))) else None


def _sami_cues(page: str) -> list[Cue]:
    """Unless it says otherwise, a cue lasts until the next one of its language, or of none."""
    cues: list[Cue] = []
    shown: dict[str, int] = {}
    parts = _SYNC.split(page)
    for sync, body in zip(parts[1::2], parts[2::2], strict=True):
        times = {key.lower(): int(value) / 1000 for key, value in _SYNC_TIME.findall(sync)}
        bare, *rest = _PARAGRAPH.split(body)
        texts = {"": bare} if _plain_lines(bare) or not rest else {}
        for tag, text in zip(rest[::2], rest[1::2], strict=True):
            language = "".join(_CLASS.findall(tag)).upper()
            texts[language] = f"{texts.get(language, '')}\n{text}"
        for language in list(shown) if "" in texts else shown.keys() & texts:
            if cues[at := shown.pop(language)].end is None:
                cues[at] = cues[at]._replace(end=times.get("start"))
        for language, text in texts.items():
            shown[language] = len(cues)
            cues.append(Cue(times.get("start"), times.get("end"), _plain_lines(text), language))
    return cues


def _timed_cues(lines: Sequence[str]) -> Iterator[Cue]:
    """What precedes a block's times is its name. A block without times is a note or a style."""
    # In WebVTT only an empty line ends a cue, and YouTube's have lines of one space.
    is_vtt = lines[0].startswith("WEBVTT")
    for _, lines_of_block in groupby(lines, lambda line: not (line if is_vtt else line.strip())):
        block = list(lines_of_block)
        starts = [(at, found) for at, line in enumerate(block) if (found := _TIMES.match(line))]
        for (start, times), end in zip(starts, [*(x for x, _ in starts[1:]), None], strict=False):
            text = block[start + 1 : end]
            # Without a blank line between two cues, the next one's number follows the text.
            if end and text and text[-1].strip().isdecimal():
                text.pop()
            first, last = map(clock_seconds, filter(None, times.groups()))
            yield Cue(first, last, _plain_lines("\n".join(text)))
