"""ClovaCall: `{train,test}_ClovaCall.json` list `{wav, text, speaker_id}`."""

import json
from collections.abc import Iterator
from pathlib import Path

from kasr_cli.corpora.paths import FileIndex, as_id, listed_path
from kasr_cli.corpora.splitting import hold_out
from kasr_cli.corpora.utterance import Splits, Utterance
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import files_under, read_text


def read_clovacall(root: Path) -> Splits:
    lists = files_under(root, "train_clovacall.json", "test_clovacall.json")
    if not lists:
        raise UserError(f"{root} holds neither train_ClovaCall.json nor test_ClovaCall.json.")
    index = FileIndex(root, _split_of)
    splits: Splits = {}
    for path in lists:
        split = "train" if path.name.lower().endswith("train_clovacall.json") else "test"
        splits.setdefault(split, []).extend(_read_list(path, index, split))
    return hold_out(splits, "dev")


def _split_of(folder: str) -> str | None:
    return next((split for split in ("train", "test") if folder.lower().endswith(split)), None)


def _read_list(path: Path, index: FileIndex, split: str) -> Iterator[Utterance]:
    try:
        entries = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}:{error.lineno}: this is not valid JSON: {error.msg}.") from None
    for number, entry in enumerate(entries if isinstance(entries, list) else [None], start=1):
        match entry:
            case {"wav": str(wav), "text": str() | None as text, **others} if wav.strip():
                name, audio = as_id(listed_path(wav).stem), index.find(wav, split, path)
                speaker = None if others.get("speaker_id") is None else str(others["speaker_id"])
                yield Utterance(name, audio, text or "", speaker)
            case _:
                raise UserError(f'{path}: entry {number} of its list needs "wav" and "text".')
