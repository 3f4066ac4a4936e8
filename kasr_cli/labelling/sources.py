"""The recordings to label, and the sentences of the transcript or subtitles beside each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from kasr_cli.audio.loading import AUDIO_ENDINGS
from kasr_cli.corpora.custom_folders import pair_texts
from kasr_cli.corpora.custom_subtitles import cue_utterances, korean_cues, said_in, subtitles_beside
from kasr_cli.corpora.paths import ids_of, one_of_each_format
from kasr_cli.corpora.utterance import Utterance
from kasr_cli.text.marks import Side, UnbalancedBrackets, without_marks
from kasr_cli.text.normalize import normalize
from kasr_cli.text.subtitles import SUBTITLE_ENDINGS, Cue, read_cues
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import files_under, filled_lines, read_lines, readable_name

_SENTENCE_END = re.compile(r"""(?:(?<=[.?!…。])|(?<=[.?!]["'”’]))\s+|(?<=[다요][.?!])(?=[가-힣])""")
_CLOCK = r"\d+(?::\d\d)+(?:[.,]\d+)?"
# What minutes put before the words: a bullet, an item's number, a time, a speaker.
_PREFIX = re.compile(
    rf"""^(?: (?:[^\w\s(\[-]|[①-⑳]|[ㅇ-](?=\s)) \s*
    | (?:\d{{1,3}}|[A-Z]|[가나다라마바사]) [.)] (?:\s+|(?=[가-힣]))
    | {_CLOCK} \s+
    | [^\W\d][\w ]{{0,24}} (?:(?<!\d):|:\s|>) \s* )+""",
    re.VERBOSE,
)
# A line of a speaker and a time, as transcription apps write above each turn.
_TURN = re.compile(rf"[\w ]{{0,20}}{_CLOCK}")
_UNTIMED_SECONDS = 0.5


class Source(NamedTuple):
    name: str
    audio: Path
    subtitles: Sequence[Path]
    transcript: Path | None

    @property
    def files(self) -> list[Path]:
        return list(filter(None, [self.audio, *self.subtitles, self.transcript]))


def find_sources(source: Path) -> list[Source]:
    """In a folder at any depth, or of the one file."""
    if not source.exists():
        raise UserError(f"{source} is missing. Name a recording, or a folder of them.")
    root = (source if source.is_dir() else source.parent).resolve()
    if source.is_dir():
        # A work folder may lie among the recordings, and its stores hold audio too.
        files = [x for x in files_under(root) if ".store/" not in x.relative_to(root).as_posix()]
    else:
        files = sorted(root.iterdir())
    candidates = files if source.is_dir() else [root / source.name]
    audio = one_of_each_format(x for x in candidates if x.suffix.lower() in AUDIO_ENDINGS)
    if not audio:
        raise UserError(f"{source} has no audio or video, with a name such as talk.m4a.")
    subtitles = subtitles_beside(audio, files)
    written = [path for path in files if path.suffix.lower() in (".txt", *SUBTITLE_ENDINGS)]
    texts = pair_texts(audio, [path for path in written if path.suffix.lower() == ".txt"], root)
    used = {*texts.values(), *chain(*subtitles.values())}
    unread = [x for x in written if x not in used and not x.name.endswith(".skipped.txt")]
    if unread and source.is_dir() and len({*texts, *subtitles}) < len(audio):
        names = first_few([readable_name(path.name) for path in unread])
        log.warning("Not read, as no recording has the same name: %s.", names)
    return [
        Source(name, path, subtitles.get(path, ()), texts.get(path))
        for name, path in zip(ids_of(audio, root), audio, strict=True)
    ]


def _cue_texts(cues: Sequence[Cue]) -> Iterator[str]:
    """Only their order counts, so one without usable times follows the one before it."""
    timed, last = [], 0.0
    for cue in cues:
        start, end = cue.start, cue.end
        if start is None or end is None or end <= start:
            start = max(last, start or 0)
            end = start + _UNTIMED_SECONDS
        timed.append(cue._replace(start=start, end=(last := end)))
    return (x.text for x in cue_utterances("", Path(), timed, None) if isinstance(x, Utterance))


def _transcript_texts(path: Path) -> Iterable[str]:
    if (cues := read_cues(lines := read_lines(path))) is not None:
        return _cue_texts(cues)
    said = (said_in([line]) for _, line in filled_lines(lines) if not _TURN.fullmatch(line))
    return (sentence for line in said for sentence in _SENTENCE_END.split(_PREFIX.sub("", line)))


def read_sentences(source: Source, side: Side = Side.SPELLING) -> list[str]:
    """Normalised, and in their order. Korean subtitles go before a transcript."""
    texts: Iterable[str] = ()
    if isinstance(cues := korean_cues(source.subtitles), list):
        texts = _cue_texts(cues)
    elif source.transcript:
        texts = _transcript_texts(source.transcript)
    else:
        for path in source.subtitles:
            read_lines(path)  # Those in another language are no fault, but unreadable ones are.
    sentences = []
    for text in texts:
        with suppress(UnbalancedBrackets):
            sentences.append(normalize(without_marks(text, side)))
    return list(filter(None, sentences))
