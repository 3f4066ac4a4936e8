"""Corpora laid out as LibriSpeech is: a `.trans.txt` in each folder of audio."""

from collections.abc import Iterator
from pathlib import Path

from kasr_cli.audio.loading import AUDIO_ENDINGS
from kasr_cli.corpora.paths import as_id, one_of_each_format
from kasr_cli.corpora.utterance import Skipped, Utterance
from kasr_cli.utils.tables import read_kaldi_text


def read_talk(table: Path, speaker: str) -> Iterator[Utterance | Skipped]:
    files = (x for x in table.parent.glob("[!.]*") if x.suffix.lower() in AUDIO_ENDINGS)
    audio = {as_id(path.stem): path for path in one_of_each_format(files)}
    for name, entry in read_kaldi_text(table).items():
        path = audio.pop(name, table.parent / f"{name}.flac")
        yield Utterance(name, path, entry.value, as_id(speaker))
    yield from (Skipped(name, str(path), "it has no transcript") for name, path in audio.items())
