"""A user's own corpus as long recordings with subtitles: an utterance for each cue."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from kasr_cli.audio.loading import AUDIO_ENDINGS
from kasr_cli.corpora.paths import as_id
from kasr_cli.corpora.utterance import Skipped, Utterance
from kasr_cli.text.normalize import plain_forms
from kasr_cli.text.subtitles import SUBTITLE_ENDINGS, Cue, read_cues
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import read_lines
from kasr_cli.utils.sheets import has_hangul

_LANGUAGE = re.compile(r"\.(?:[a-z]{2,3}(?:[-_][a-z0-9]+)*|korean|english|한국어|한글)$", re.I)
# Sounds, speakers and glosses, but not the two sides of (3)/(삼).
_UNSAID = re.compile(r"(\([^()]*\)\s*/\s*\([^()]*\))|\[[^\[\]]*\]|\([^()]*\)|【[^【】]*】")
_SPEAKER = re.compile(r"^(?:[-‐–—](?!\d)|>>+)?\s*(?:[^\W\d][\w ]{0,9}:\s)?|\s(?:-\s|>>+)")
_SUNG = re.compile("[♪♫♬♩]")
_ABUTTING = 0.1  # seconds: a gap or an overlap this short is only rounding
# A file rolls, or has each cue stay on under the next, if this share of its cues do and so many.
_USUAL_SHARE, _FEWEST = 0.3, 3


class _Segment(NamedTuple):
    start: float
    end: float
    lines: list[str]


def subtitles_beside(audio: Iterable[Path], files: Iterable[Path]) -> dict[Path, list[Path]]:
    """talk.mp4 may have talk.srt, talk.mp4.srt and talk.ko.vtt."""
    by_name = defaultdict(list)
    for path in files:
        if path.suffix.lower() in SUBTITLE_ENDINGS:
            plain = Path(_LANGUAGE.sub("", path.stem) or path.stem)
            inner = plain.stem if plain.suffix.lower() in AUDIO_ENDINGS else plain.name
            for name in {path.stem, inner}:
                by_name[path.parent, as_id(name)].append(path)
    return {x: found for x in audio if (found := by_name.get((x.parent, as_id(x.stem))))}


def korean_cues(files: Sequence[Path]) -> list[Cue] | str:
    """Of the file and language with the most Korean, or else why there are none."""
    tracks, why = {}, "it has no cue in Korean"
    for path in sorted(files, key=lambda path: SUBTITLE_ENDINGS.index(path.suffix.lower())):
        try:
            cues = read_cues(read_lines(path)) or []
        except UserError:
            cues, why = [], "it is not readable as text"
        counts = Counter(cue.language for cue in cues if has_hangul("".join(cue.lines)))
        for language, _ in counts.most_common(1):
            tracks[path] = [cue for cue in cues if cue.language in (language, "")]
    # Rolling cues repeat their lines, and must not win by that.
    return max(
        tracks.values(),
        key=lambda cues: len({x for cue in cues for line in cue.lines for x in line.split()}),
        default=why,
    )


def _is_usual(count: int, segments: Sequence[_Segment]) -> bool:
    return count >= max(_FEWEST, _USUAL_SHARE * len(segments))


def _new_lines(before: _Segment, after: _Segment) -> list[str]:
    """Without what stays on the screen: the last lines, or a line that grows."""
    if after.start <= before.end + _ABUTTING:
        for first in range(len(before.lines)):
            *whole, last = before.lines[first:]
            same, rest = after.lines[: len(whole)], after.lines[len(whole) :]
            if same == whole and rest and f"{rest[0]} ".startswith(f"{last} "):
                return list(filter(None, [rest[0][len(last) :].strip(), *rest[1:]]))
    return after.lines


def _unrolled(segments: list[_Segment]) -> list[_Segment]:
    fresh = [segments[0].lines, *(_new_lines(*pair) for pair in pairwise(segments))]
    if not _is_usual(sum(x != one.lines for x, one in zip(fresh, segments, strict=True)), segments):
        return segments
    kept: list[_Segment] = []
    for segment, lines in zip(segments, fresh, strict=True):
        if lines:
            kept.append(segment._replace(lines=lines))
        else:
            kept[-1] = kept[-1]._replace(end=max(kept[-1].end, segment.end))
    return kept


def _without_overlaps(segments: list[_Segment]) -> list[_Segment]:
    """Where overlaps are rare, two people speak at once, and both texts are of that audio."""
    overlaps = sum(one.end > later.start + _ABUTTING for one, later in pairwise(segments))
    stays_on, kept = _is_usual(overlaps, segments), segments[:1]
    for segment in segments[1:]:
        last = kept[-1]
        is_later = segment.start > last.start + _ABUTTING
        is_apart = last.start < segment.start and last.end <= segment.start + _ABUTTING
        if is_apart or (stays_on and is_later):
            kept[-1:] = last._replace(end=min(last.end, segment.start)), segment
        else:
            kept[-1] = _Segment(last.start, max(last.end, segment.end), last.lines + segment.lines)
    return kept


def said_in(lines: Sequence[str]) -> str:
    """Without the names of speakers and sounds."""
    text = _UNSAID.sub(lambda found: found[1] or "", plain_forms("\n".join(lines)))
    return " ".join(" ".join(_SPEAKER.sub(" ", x.strip()) for x in text.split("\n")).split())


def cue_utterances(
    name: str, audio: Path, cues: Sequence[Cue], speaker: str | None
) -> Iterator[Utterance | Skipped]:
    """The cues' times are trusted. One that only names a sound gives no utterance."""
    segments = []
    for number, (start, end, lines, _) in enumerate(cues, start=1):
        if start is not None and end is not None and start < end:
            segments += [_Segment(start, end, lines)] * any(map(str.isalnum, said_in(lines)))
        elif text := said_in(lines):
            why = "the cue has no end, or its times cannot be read or run backwards"
            yield Skipped(f"{name}-cue{number}", f"{audio}, at {text[:20]}", why)
    segments.sort(key=lambda segment: segment.start)
    for start, end, lines in _without_overlaps(_unrolled(segments)) if segments else ():
        own = f"{name}-{round(1000 * start):08}"
        if _SUNG.search("".join(lines)):
            yield Skipped(own, str(audio), "the cue is sung", expected=True)
        elif text := said_in(lines):
            yield Utterance(own, audio, text, speaker, name, start, end)
