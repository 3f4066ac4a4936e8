"""AI-Hub's JSON corpora: a file an utterance, under `Training` and `Validation`."""

import json
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kasr_cli.corpora.places import AudioIndex, as_id, listed_path
from kasr_cli.corpora.splitting import hold_out
from kasr_cli.corpora.utterance import Skipped, Splits, Utterance
from kasr_cli.errors import UserError
from kasr_cli.files import files_under, read_text
from kasr_cli.parallel import map_shards
from kasr_cli.text.ksponspeech import Side, UnbalancedBrackets, clean_transcript

_SPLITS = {"training": "train", "validation": "test"}
# Noise, the speaker's noise, a filler and unclear speech. What a tag holds was said.
_TAG = re.compile(r"\((?:NO|SN|FP|SP) ?:([^()]*)\)")


class _Label(NamedTuple):
    file: str
    text: str
    speaker: str | None


def read_aihub(root: Path, side: Side, jobs: int | None) -> Splits:
    paths = files_under(root, ".json")
    if not paths:
        raise UserError(f"{root} holds no .json transcripts. Unpack the label archives there too.")
    index = AudioIndex(root, _split_of)
    splits: Splits = {}
    with map_shards(partial(_read_labels, side), paths, jobs=jobs, title="Transcripts") as labels:
        for path, label in zip(paths, labels, strict=True):
            split = index.split_at(path) or _split_of(root.name) or "train"
            items = splits.setdefault(split, [])
            if isinstance(label, str):
                items.append(Skipped(as_id(path.stem), str(path), label))
            else:
                name, audio = (
                    as_id(listed_path(label.file).stem),
                    index.find(label.file, split, path),
                )
                items.append(Utterance(name, audio, label.text, label.speaker))
    if not any(isinstance(item, Utterance) for items in splits.values() for item in items):
        first = next(iter(splits.values()))[0]
        assert isinstance(first, Skipped)
        raise UserError(f"No transcript under {root} can be used. {first.source}: {first.reason}.")
    return hold_out(splits, "dev", "test")


def _split_of(folder: str) -> str | None:
    return _SPLITS.get(folder.lower().lstrip("0123456789._- "))


def _read_labels(side: Side, _: int, paths: Sequence[Path]) -> list[_Label | str]:
    return [_read_label(path, side) for path in paths]


def _read_label(path: Path, side: Side) -> _Label | str:
    """Or else why the file gives none."""
    try:
        # These files are often written with raw line breaks and tabs inside their strings.
        label = json.loads(read_text(path), strict=False)
    except (UserError, ValueError, OSError):
        return "it is not readable as JSON"
    match label:
        case {"발화정보": {"stt": str(raw), "fileNm": str(file)}}:
            pass
        case {"전사정보": {"TransLabelText": str(raw)}, "파일정보": {"FileName": str(file)}}:
            pass
        case _:
            return "it has no 발화정보.stt or 전사정보.TransLabelText, with the name of a file"
    speaker = None
    match label:
        case {"녹음자정보": {"recorderId": str() | int() as recorder}}:
            speaker = str(recorder) or None
    try:
        return _Label(
            file.strip() or path.name, clean_transcript(_TAG.sub(r"\1", raw), side), speaker
        )
    except UnbalancedBrackets as error:
        return str(error)
