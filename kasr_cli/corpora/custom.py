"""A user's own corpus: a list of audio files and texts, or audio with a `.txt` beside each file."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from kasr_cli.console import log, some_of
from kasr_cli.corpora.listings import LIST_ENDINGS, read_listing
from kasr_cli.corpora.places import CORPUS_AUDIO_ENDINGS, Finder, as_id, ids_of
from kasr_cli.corpora.splitting import hold_out
from kasr_cli.corpora.utterance import Skipped, Splits, Utterance
from kasr_cli.errors import UserError
from kasr_cli.files import files_under, numbered_lines
from kasr_cli.text.normalize import plain_forms

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "eval", "evaluation"), "test"),
}
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)")
_Placed = tuple[str, Utterance | Skipped]  # with its split


def read_custom(source: Path, columns: Mapping[str, str]) -> Splits:
    lists = [source] if source.is_file() else _lists_in(source)
    if columns and not lists:
        raise UserError(
            f"Columns are named, and {source} holds no list ({', '.join(LIST_ENDINGS)})."
        )
    placed = list(_read_lists(lists, columns) if lists else _read_folder(source))
    if not placed:
        raise UserError(f"{source} has no utterance: no row of a list, and no audio with a .txt.")
    for name, count in Counter(item.id for _, item in placed).items():
        if count > 1:
            raise UserError(f"{source} has the id or file {name} {count} times. Keep one of them.")
    splits: Splits = {}
    for split, item in placed:
        splits.setdefault(split, []).append(item)
    return hold_out(splits, "dev", "test")


def _lists_in(folder: Path) -> list[Path]:
    lists = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in LIST_ENDINGS)
    named = [path for path in lists if path.stem.lower() in _SPLITS]
    if not named and len(lists) > 1:
        raise UserError(
            f"{folder} holds {lists[0].name} and {lists[1].name}. Give one of them as SOURCE, "
            "or name them train, dev and test."
        )
    if named and (unused := [path.name for path in lists if path not in named]):
        log.warning(f"Not read, as only train, dev and test are: {some_of(unused)} in {folder}.")
    return named or lists


def _seconds(cells: Mapping[str, str], role: str, place: str) -> float | None:
    if not (written := plain_forms(cells.get(role, ""))):
        return None
    if clock := _CLOCK.fullmatch(written):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    try:
        if 0 <= (seconds := float(written)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise UserError(f"{place}: the {role} should be seconds, such as 1.25, not {written}.")


def _span(cells: Mapping[str, str], place: str) -> tuple[float | None, float | None]:
    """A duration alone only describes the file."""
    start, end = _seconds(cells, "start", place), _seconds(cells, "end", place)
    if start is not None and end is None and (duration := _seconds(cells, "duration", place)):
        end = start + duration
    if end is not None and end < (start or 0):
        raise UserError(f"{place}: the end comes before the start.")
    return start, end


def _split_of(cells: Mapping[str, str], path: Path, place: str) -> str:
    if not (written := cells.get("split")):
        return _SPLITS.get(path.stem.lower(), "train")
    if written.lower() not in _SPLITS:
        raise UserError(f"{place}: the split should be train, dev or test, not {written}.")
    return _SPLITS[written.lower()]


def _read_lists(lists: Sequence[Path], columns: Mapping[str, str]) -> Iterator[_Placed]:
    root = lists[0].parent
    finder, rows = Finder(root, Path.cwd()), []
    for path in lists:
        for number, cells in read_listing(path, columns):
            place = f"{path}:{number}"
            audio = finder.find(cells["audio"], place) if cells["audio"] else None
            rows.append((_split_of(cells, path, place), place, audio, cells))
    names = iter(ids_of((audio for _, _, audio, _ in rows if audio), root))
    for split, place, audio, cells in rows:
        own, speaker = as_id(cells.get("id", "")), as_id(cells.get("speaker", "")) or None
        if not audio:
            name = own or as_id(place.removeprefix(f"{root}/"))
            yield (
                split,
                Skipped(name, place, "the row names no audio", cells["text"] or None, speaker),
            )
            continue
        recording, (start, end) = next(names), _span(cells, place)
        name = own or (recording if start is None else f"{recording}-{round(1000 * start):08}")
        yield split, Utterance(name, audio, cells["text"], speaker, recording, start or 0, end)


def _read_folder(root: Path) -> Iterator[_Placed]:
    """A folder may name the split. The first other in which files differ is the speaker."""
    audio = files_under(root, *CORPUS_AUDIO_ENDINGS)
    texts = {(path.parent, as_id(path.stem)): path for path in files_under(root, ".txt")}
    with_audio = {(path.parent, as_id(path.stem)) for path in audio}
    folders = {folder for folder, _ in with_audio}
    # Beside audio, a text without any has lost it. Elsewhere it is a note or a licence.
    lost = [path for key, path in texts.items() if key not in with_audio and key[0] in folders]
    paths = [*audio, *lost]
    above = [path.relative_to(root).parent.parts for path in paths]
    others = [[name for name in parts if name.lower() not in _SPLITS] for parts in above]
    shared = len(list(takewhile(lambda level: len({*level}) == 1, zip(*others, strict=False))))
    for name, path, parts, own in zip(ids_of(paths, root), paths, above, others, strict=True):
        split = next(filter(None, (_SPLITS.get(part.lower()) for part in parts)), "train")
        speaker = as_id(own[shared]) if own[shared:] else None
        if not (transcript := texts.get((path.parent, as_id(path.stem)))):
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
