"""AI-Hub's JSON corpora, under `Training` and `Validation`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from kasr_cli.audio.loading import AudioError, exact_info
from kasr_cli.corpora.paths import FileIndex, as_id, listed_path
from kasr_cli.corpora.splitting import hold_out, split_named
from kasr_cli.corpora.utterance import Placed, Skipped, Splits, Utterance
from kasr_cli.text.marks import Side, UnbalancedBrackets, clean_aihub, is_masked
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import files_under, read_text
from kasr_cli.utils.parallel import map_shards

_SCHEMAS = "발화정보.stt, 전사정보.TransLabelText or LabelText, dataSet.dialogs or utterance"
# What was spoken comes first. Dialect corpora also have the standard language's words.
_FORMS = ("dialect_form", "original_form", "form")
# Audio may be shorter than its label says by this share, or by a second, which is rounding.
_TOLERATED_SHORTFALL = 0.25


class _Turn(NamedTuple):
    """An utterance as its label file has it."""

    id: str
    audio: str
    text: str | None
    speaker: str | None = None
    text_file: str | None = None
    seconds: float | None = None
    start: float | None = None
    end: float | None = None


def read_aihub(root: Path, side: Side, jobs: int | None) -> Splits:
    paths = files_under(root, ".json")
    if not paths:
        raise UserError(f"{root} holds no .json transcripts. Unpack the label archives there too.")
    corpus, splits = _Corpus(root, side), Splits()
    with map_shards(_read_labels, paths, jobs=jobs, title="Transcripts") as labels:
        for path, turns in zip(paths, labels, strict=True):
            for split, item in corpus.utterances(path, turns):
                splits.setdefault(split, []).append(item)
    if not any(isinstance(item, Utterance) for items in splits.values() for item in items):
        first = next(iter(splits.values()))[0]
        assert isinstance(first, Skipped)
        raise UserError(f"No transcript under {root} can be used. {first.source}: {first.reason}.")
    # Most of these corpora keep their test set back, and Validation takes its place.
    if "test" not in splits:
        splits = {"test" if split == "dev" else split: items for split, items in splits.items()}
    return hold_out(splits, "dev", "test")


class _Corpus:
    def __init__(self, root: Path, side: Side) -> None:
        self._root, self._side = root, side
        self._audio = FileIndex(root, split_named)

    @cached_property
    def _texts(self) -> FileIndex:
        return FileIndex(self._root, split_named, [".txt"])

    def utterances(self, label: Path, turns: list[_Turn] | str) -> Iterator[Placed]:
        whole = self._root.name.lstrip("0123456789._- ").lower() == "validation"
        split = self._audio.split_at(label) or ("dev" if whole else "train")
        if isinstance(turns, str):
            yield split, Skipped(as_id(label.stem), str(label), turns)
        else:
            yield from ((split, self._utterance(label, turn, split)) for turn in turns)

    def _utterance(self, label: Path, turn: _Turn, split: str) -> Utterance | Skipped:
        raw, source = turn.text, label
        if turn.text_file:
            source = self._texts.find(turn.text_file, split, label, in_folder=True)
            with suppress(UserError, OSError):
                raw = read_text(source)
        if raw is None:
            return Skipped(turn.id, str(source), "its transcript is missing or unreadable")
        if is_masked(raw):
            return Skipped(turn.id, str(source), "some of its speech is masked", expected=True)
        try:
            text = clean_aihub(raw, self._side)
        except UnbalancedBrackets as error:
            return Skipped(turn.id, str(source), str(error))
        audio = self._audio.find(turn.audio, split, label, in_folder=bool(turn.text_file))
        if reason := _shortfall(audio, turn.seconds):
            return Skipped(turn.id, str(audio), reason, text, turn.speaker, expected=True)
        if turn.start is None:
            return Utterance(turn.id, audio, text, turn.speaker)
        return Utterance(
            turn.id, audio, text, turn.speaker, as_id(audio.stem), turn.start, turn.end
        )


def _shortfall(audio: Path, stated: float | None) -> str | None:
    """Stage 1 itself names a file that does not open."""
    with suppress(AudioError):
        info = exact_info(audio) if stated else None
        if stated and info and stated - info.duration > max(1, _TOLERATED_SHORTFALL * stated):
            return f"the audio lasts {info.duration:.1f} s, and its label says {stated:.1f} s"
    return None


def _read_labels(_: int, paths: Sequence[Path]) -> list[list[_Turn] | str]:
    return list(map(_read_label, paths))


def _read_label(path: Path) -> list[_Turn] | str:
    """Or else why the file gives none."""
    try:
        # These files are often written with raw line breaks and tabs inside their strings.
        label = json.loads(read_text(path), strict=False)
    except (UserError, ValueError, OSError, RecursionError):
        return "it is not readable as JSON"
    try:
        return list(_turns(label, path)) or f"it has no {_SCHEMAS}, with the name of a file"
    except (LookupError, TypeError, ValueError, AttributeError):
        return "an entry of its list lacks its file or its times"


def _seconds(value: Any) -> float | None:
    with suppress(TypeError, ValueError):
        return seconds if 0 <= (seconds := float(value)) < 1e6 else None
    return None


def _speaker(session: str, number: Any) -> str | None:
    """Speakers are numbered anew in each session."""
    return None if number in (None, "") else as_id(f"{session}-{number}")


def _turns(label: Any, path: Path) -> Iterator[_Turn]:
    match label:
        case {"발화정보": {"stt": str(raw), "fileNm": str(file), **facts}}:
            yield _whole_file(label, file.strip() or path.name, raw, facts.get("recrdTime"))
        case {
            "전사정보": {"TransLabelText": str(raw)} | {"LabelText": str(raw)},
            "파일정보": {"FileName": str(file), **facts},
        }:
            yield _whole_file(label, file.strip() or path.name, raw, facts.get("FileLength"))
        case {"dataSet": {"dialogs": list(dialogs)}}:
            for turn in dialogs:
                audio = listed_path(turn["audioPath"])
                name = as_id("-".join([*audio.parent.parts[-3:], audio.stem]))
                speaker = _speaker(audio.parent.name, turn.get("speaker"))
                yield _Turn(name, str(audio), None, speaker, turn["textPath"])
        case {"utterance": list(turns)}:
            for number, turn in enumerate(turns, start=1):
                start, end = _seconds(turn["start"]), _seconds(turn["end"])
                if start is None or end is None:
                    raise ValueError
                text = next((turn[form] for form in _FORMS if turn.get(form)), "")
                speaker = _speaker(path.stem, turn.get("speaker_id"))
                name = str(turn.get("id") or number)
                name = as_id(name if name.startswith(path.stem) else f"{path.stem}.{name}")
                yield _Turn(name, f"{path.stem}.wav", str(text), speaker, start=start, end=end)


def _whole_file(label: Any, file: str, raw: str, seconds: Any) -> _Turn:
    speaker = None
    match label:
        case {"녹음자정보": {"recorderId": str() | int() as recorder}}:
            speaker = str(recorder) or None
    return _Turn(as_id(listed_path(file).stem), file, raw, speaker, seconds=_seconds(seconds))
