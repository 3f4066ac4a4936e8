"""A user's own corpus: a list of audio files and texts, or audio with texts or subtitles."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

from kasr_cli.audio.loading import AUDIO_ENDINGS
from kasr_cli.corpora.custom_folders import read_folder
from kasr_cli.corpora.custom_lists import read_lists
from kasr_cli.corpora.custom_subtitles import subtitles_beside
from kasr_cli.corpora.listings import LIST_ENDINGS, read_listing
from kasr_cli.corpora.splitting import hold_out, is_split_word, split_named
from kasr_cli.corpora.utterance import Splits, check_unique_ids
from kasr_cli.text.subtitles import SUBTITLE_ENDINGS
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import files_under

_MAX_TEXT_LISTS = 5  # More .txt files than this are transcripts.


def read_custom(source: Path, columns: Mapping[str, str]) -> Splits:
    root = source.parent if source.is_file() else source
    recording = _recording_and_subtitles(source) if source.is_file() else []
    lists = {} if recording else _only(source) if source.is_file() else _lists_in(source)
    if columns and not lists:
        raise UserError(
            f"Columns are named, and {source} holds no list ({', '.join(LIST_ENDINGS)})."
        )
    placed = list(
        read_lists(root, lists, columns)
        if lists
        else read_folder(root, recording or files_under(root))
    )
    if not placed:
        raise UserError(
            f"{source} has no utterance: no row of a list, and no audio with a .txt or subtitles."
        )
    check_unique_ids((item for _, item in placed), source)
    splits: Splits = {}
    for split, item in placed:
        splits.setdefault(split, []).append(item)
    return hold_out(splits, "dev", "test")


def _recording_and_subtitles(source: Path) -> list[Path]:
    """If the file is one of the two. Given subtitles are the only ones read."""
    ending = source.suffix.lower()
    if ending not in (*AUDIO_ENDINGS, *SUBTITLE_ENDINGS):
        return []
    beside = sorted(source.parent.iterdir())
    if ending in AUDIO_ENDINGS:
        found = subtitles_beside([source], beside)
    else:
        found = subtitles_beside((x for x in beside if x.suffix.lower() in AUDIO_ENDINGS), [source])
    if not found:
        raise UserError(
            f"{source} needs a recording and its subtitles in one folder, under one name, "
            "such as talk.mp4 and talk.srt."
        )
    return list(dict.fromkeys(chain(found, *found.values())))


def _only(path: Path) -> dict[Path, str | None]:
    """By itself, test_recordings.csv is a whole corpus."""
    return {path: split_named(path.stem) if is_split_word(path.stem) else None}


def _is_list(path: Path) -> bool:
    with suppress(UserError):
        return any(read_listing(path, {}))
    return False


def _lists_in(folder: Path) -> dict[Path, str | None]:
    def lists_in(place: Path) -> list[Path]:
        files = sorted(place.glob("[!.]*"))
        texts = [path for path in files if path.suffix.lower() == ".txt"]
        lists = [path for path in files if path.suffix.lower() in LIST_ENDINGS]
        if any(path.suffix.lower() in SUBTITLE_ENDINGS for path in files):
            lists = list(filter(_is_list, lists))  # Whisper writes a .tsv of times beside them.
        return lists or (list(filter(_is_list, texts)) if len(texts) <= _MAX_TEXT_LISTS else [])

    if not (lists := lists_in(folder)):
        # As in Hugging Face's layout: train/metadata.csv.
        inner = [x for x in sorted(folder.glob("[!.]*")) if x.is_dir() and split_named(x.name)]
        found = [list(filter(_is_list, lists_in(place))) for place in inner]
        return (
            {x[0]: split_named(x[0].parent.name) for x in found}
            if all(len(x) == 1 for x in found)
            else {}
        )
    if len(lists) == 1:
        return _only(lists[0])
    if not (named := [path for path in lists if split_named(path.stem)]):
        raise UserError(
            f"{folder} holds {lists[0].name} and {lists[1].name}. Give one of them as SOURCE, "
            "or name them train, dev and test."
        )
    # Beside train.csv, train_old.csv is no more of the same.
    plain = {split_named(path.stem) for path in named if is_split_word(path.stem)}
    named = [x for x in named if is_split_word(x.stem) or split_named(x.stem) not in plain]
    if unused := [path.name for path in lists if path not in named]:
        log.warning(f"Not read, as only train, dev and test are: {first_few(unused)} in {folder}.")
    return {path: split_named(path.stem) for path in named}
