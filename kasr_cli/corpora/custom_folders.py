"""A user's own corpus as a folder of audio, with a .txt or subtitles for each file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from kasr_cli.audio.loading import AUDIO_ENDINGS, MAX_UTTERANCE_SECONDS
from kasr_cli.corpora.custom_subtitles import cue_utterances, korean_cues, subtitles_beside
from kasr_cli.corpora.paths import as_id, ids_of, one_of_each_format
from kasr_cli.corpora.splitting import is_split_word, shared_levels, split_named, splits_of_folders
from kasr_cli.corpora.utterance import Placed, Skipped, Utterance
from kasr_cli.text.subtitles import SUBTITLE_ENDINGS, Cue
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import numbered_lines, readable_name

# Folders that only say what kind of file they hold.
_KIND = re.compile(
    r"(?:(?:wav|wave|audio|sound|speech|clip|flac|mp3|m4a|pcm|txt|text|transcript|trans"
    r"|transcription|script|label)s?"
    r"|[\d._-]*(?:음성|오디오|원천|전사|대본|텍스트|라벨|라벨링)_?(?:데이터|파일)?)",
    re.IGNORECASE,
)
_DOCUMENTS = (
    *(".json", ".jsonl", ".csv", ".tsv", ".xml", ".html", ".md", ".pdf", ".doc", ".docx", ".hwp"),
    *(".xlsx", ".lab", ".textgrid", ".jpg", ".png", ".npy", ".bak", ".zip", *SUBTITLE_ENDINGS),
)
_Key = tuple[str, ...]


def _stem(path: Path) -> str:
    """a.wav's transcript may be a.wav.txt."""
    inner = Path(path.stem)
    return as_id(inner.stem if inner.suffix.lower() in AUDIO_ENDINGS else path.stem)


def _folders(path: Path, root: Path) -> _Key:
    names = map(as_id, path.relative_to(root).parent.parts)
    return tuple(name for name in names if not _KIND.fullmatch(name))


def _sibling_key(path: Path, root: Path) -> tuple[_Key, str]:
    """Also the same for train_wav and train_txt."""
    parts = (re.split("[_-]", name) for name in _folders(path, root))
    return tuple(x for words in parts for x in words if not _KIND.fullmatch(x)), _stem(path)


def pair_texts(audio: Sequence[Path], texts: Sequence[Path], root: Path) -> dict[Path, Path]:
    """Beside the audio; else in a sibling folder; else anywhere, if the name is the only one."""
    pairs: dict[Path, Path] = {}
    # A folder that has both kinds of file has its own pairs, so nothing from afar may join it.
    mixed = {path.parent for path in audio} & {path.parent for path in texts}
    for key in (
        lambda x: (x.parent, _stem(x)),
        lambda x: _sibling_key(x, root),
        lambda x: x if x.parent in mixed else _stem(x),
    ):
        taken, sources = set(pairs.values()), Counter(map(key, audio))
        free = [path for path in texts if path not in taken]
        counts, by_key = Counter(map(key, texts)), {key(path): path for path in free}
        for path in audio:
            if (
                path not in pairs
                and (own := key(path)) in by_key
                and counts[own] == sources[own] == 1
            ):
                pairs[path] = by_key[own]
    return pairs


def _cues_of(subtitles: Sequence[Path], has_text: bool) -> list[Cue] | str | None:
    """None if the .txt is the transcript, as it is wherever the whole can be one utterance."""
    cues = korean_cues(subtitles) if subtitles else None
    is_long = isinstance(cues, list) and any((x.end or 0) > MAX_UTTERANCE_SECONDS for x in cues)
    return cues if is_long or not has_text else None


def read_folder(root: Path, files: Sequence[Path]) -> Iterator[Placed]:
    """A folder may name the split. The first other in which files differ is the speaker."""
    texts = [path for path in files if path.suffix.lower() == ".txt"]
    named = {(_folders(path, root), _stem(path)) for path in texts}
    # The content counts and not the ending, so any file that has a transcript is tried.
    audio = one_of_each_format(
        path
        for path in files
        if (ending := path.suffix.lower()) in AUDIO_ENDINGS
        or (ending not in (".txt", *_DOCUMENTS) and (_folders(path, root), _stem(path)) in named)
    )
    pairs = pair_texts(audio, texts, root)
    # Among transcripts or audio, a text without any has lost it. Elsewhere it is a note.
    paired, folders = set(pairs.values()), {path.parent for path in (*audio, *pairs.values())}
    lost = [path for path in texts if path not in paired and path.parent in folders]
    subtitles = subtitles_beside(audio, files)
    used = {*audio, *paired, *lost, *chain(*subtitles.values())}
    if unread := [readable_name(str(path.relative_to(root))) for path in files if path not in used]:
        log.warning(
            "Not read, being neither audio nor a transcript, or a second format of one: %s.",
            first_few(unread, 10),
        )

    paths = [*audio, *lost]
    above = [_folders(path, root) for path in paths]
    top, splits = shared_levels(above), splits_of_folders(above)
    others = [
        [
            x
            for at, x in enumerate(parts)
            if not (is_split_word(x) or (at >= top and split_named(x) == split))
        ]
        for parts, split in zip(above, splits, strict=True)
    ]
    shared, is_lost = shared_levels(others), set(lost).__contains__
    for name, path, split, own in zip(ids_of(paths, root), paths, splits, others, strict=True):
        speaker = own[shared] if own[shared:] else None
        if isinstance(cues := _cues_of(subtitles.get(path, ()), path in pairs), str):
            yield split, Skipped(name, str(subtitles[path][0]), cues)
            continue
        if cues:
            yield from ((split, one) for one in cue_utterances(name, path, cues, speaker))
            continue
        if not (transcript := path if is_lost(path) else pairs.get(path)):
            yield split, Skipped(name, str(path), "it has no transcript")
            continue
        try:
            text = " ".join(line for _, line in numbered_lines(transcript))
        except UserError:
            yield split, Skipped(name, str(transcript), "the transcript is not readable as text")
            continue
        if path == transcript:
            yield split, Skipped(name, str(path), "the audio file is missing", text, speaker)
        else:
            yield split, Utterance(name, path, text, speaker)
