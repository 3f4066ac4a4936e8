"""Corpora laid out as LibriSpeech is: a `.trans.txt` in each folder of audio."""

from collections.abc import Iterator
from pathlib import Path

from kasr_cli.corpora.places import as_id
from kasr_cli.corpora.utterance import Skipped, Utterance
from kasr_cli.text.tables import read_table

_ENDINGS = (".flac", ".opus", ".wav")


def read_talk(table: Path, speaker: str) -> Iterator[Utterance | Skipped]:
    # Where a talk has several formats, the first of the endings wins.
    audio = {
        as_id(path.stem): path
        for ending in reversed(_ENDINGS)
        for path in sorted(table.parent.glob(f"[!.]*{ending}"))
    }
    for name, entry in read_table(table).items():
        path = audio.pop(name, table.parent / f"{name}{_ENDINGS[0]}")
        yield Utterance(name, path, entry.value, as_id(speaker))
    yield from (Skipped(name, str(path), "it has no transcript") for name, path in audio.items())
