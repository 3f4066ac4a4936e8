"""Kaldi data folders: wav.scp and text, and optionally utt2spk and segments."""

import math
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kasr_cli.corpora.paths import PathFinder, as_id
from kasr_cli.corpora.utterance import Skipped, Splits, Utterance
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.tables import read_kaldi_text, read_table

_CHANNELS = {"A": 0, "B": 1} | {str(number): number for number in range(64)}


class _Segment(NamedTuple):
    recording: str
    start: float = 0
    end: float | None = None
    channel: int | None = None


def read_kaldi(root: Path, *, split: str | None, run_commands: bool) -> Splits:
    """One data folder, or a folder of them. A split is named after its folder."""
    if (root / "wav.scp").is_file():
        return {split or as_id(root.name): list(_read_folder(root, run_commands))}
    folders = sorted(table.parent for table in root.glob("[!.]*/wav.scp"))
    if not folders:
        raise UserError(f"Neither {root} nor a folder in it holds a wav.scp.")
    if split:
        raise UserError(f"--split names one data folder, and {root} has no wav.scp of its own.")
    return {as_id(folder.name): list(_read_folder(folder, run_commands)) for folder in folders}


def _read_folder(folder: Path, run_commands: bool) -> Iterator[Utterance | Skipped]:
    if not (folder / "text").is_file():
        raise UserError(f"{folder / 'text'} is missing. It needs a line `id text` an utterance.")
    texts = read_kaldi_text(folder / "text")
    audio = _read_audio(folder / "wav.scp", run_commands)
    speakers = read_table(folder / "utt2spk") if (folder / "utt2spk").exists() else {}
    listing = folder / "segments"
    if listing.exists():
        segments = _read_segments(listing)
    else:
        listing, segments = folder / "wav.scp", {name: _Segment(name) for name in audio}

    for name, text in texts.items():
        place = f"{folder / 'text'}:{text.line}"
        speaker = (speakers[name].value or None) if name in speakers else None
        if name not in segments:
            yield Skipped(name, place, f"{listing.name} has no line for it", text.value, speaker)
        elif (segment := segments[name]).recording not in audio:
            yield Skipped(name, place, "wav.scp lacks its recording", text.value, speaker)
        else:
            yield Utterance(name, audio[segment.recording], text.value, speaker, *segment)
    for name in segments:
        if name not in texts:
            yield Skipped(name, str(listing), "it has no transcript")


def _read_audio(table: Path, run_commands: bool) -> dict[str, Path | str]:
    # Kaldi takes a relative path from where it runs, usually two levels above a data folder.
    finder = PathFinder(*table.parents[:3], Path.cwd())
    audio: dict[str, Path | str] = {}
    for name, entry in read_table(table).items():
        place = f"{table}:{entry.line}"
        if not entry.value:
            raise UserError(f"{place}: this line should be `id path`.")
        if not entry.value.endswith("|"):
            audio[name] = finder.find(entry.value, place)
        elif run_commands:
            audio[name] = entry.value.removesuffix("|")
        else:
            raise UserError(
                f"{place}: this is a shell command. If you trust the file, give --run-commands."
            )
    return audio


def _read_segments(table: Path) -> dict[str, _Segment]:
    segments = {}
    for name, entry in read_table(table).items():
        try:
            recording, *times = unicodedata.normalize("NFC", entry.value).split()
            start, end = map(float, times[:2])
            channel = _CHANNELS[" ".join(times[2:])] if times[2:] else None
            valid = start >= 0 and (end == -1 or start <= end) and math.isfinite(start + end)
        except (ValueError, KeyError):
            valid = False
        if not valid:
            raise UserError(
                f"{table}:{entry.line}: this line should be `id recording start end`, with "
                "seconds such as 1.25 and the end after the start. A channel may follow, from 0."
            )
        # Kaldi writes -1 for the end of the recording.
        segments[name] = _Segment(recording, start, None if end == -1 else end, channel)
    return segments
