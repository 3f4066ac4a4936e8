"""Matching a file of hypotheses to its references."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kasr_cli.console import log, some_of
from kasr_cli.errors import UserError
from kasr_cli.scoring.rates import scored_form
from kasr_cli.text.normalize import MAX_CHARACTERS
from kasr_cli.text.tables import read_table, read_transcripts


def _scored(texts: dict[str, str], origin: Path) -> list[str]:
    for key, text in texts.items():
        if len(text) > MAX_CHARACTERS:
            raise UserError(
                f"{origin}: the text of {key} is over the limit of {MAX_CHARACTERS:,} "
                "characters. Cut it into utterances."
            )
    return list(map(scored_form, texts.values()))


@dataclass
class References:
    origin: Path
    ids: list[str]
    texts: list[str]
    """In their `scored_form`."""
    speakers: Sequence[str | None]
    durations: Sequence[float | None]

    @classmethod
    def of(
        cls,
        origin: Path,
        texts: dict[str, str],
        speakers: dict[str, str],
        seconds: dict[str, float],
    ) -> Self:
        if not any(scored := _scored(texts, origin)):
            raise UserError(f"{origin} holds no reference text. Each line should be `id text`.")
        ids = list(texts)
        return cls(origin, ids, scored, list(map(speakers.get, ids)), list(map(seconds.get, ids)))

    @classmethod
    def read(cls, path: Path) -> Self:
        """A Kaldi data folder's `text` comes with its speakers and durations."""

        def beside(name: str) -> dict[str, str]:
            if path.name != "text" or not (other := path.with_name(name)).is_file():
                return {}
            try:
                return {key: entry.value for key, entry in read_table(other).items() if entry.value}
            except UserError as error:
                log.warning("%s The rates need no %s, and it is left out.", error, name)
                return {}

        texts = {key: entry.value for key, entry in read_transcripts(path).items()}
        times = beside("utt2dur").items()
        seconds = {key: float(time) for key, time in times if time.replace(".", "", 1).isdecimal()}
        return cls.of(path, texts, beside("utt2spk"), seconds)

    def hypotheses(self, path: Path) -> list[str]:
        """One for each reference, in its `scored_form`. A missing one is all deletions."""
        heard, known = read_transcripts(path), set(self.ids)
        for key, entry in heard.items():
            if key not in known:
                raise UserError(
                    f"{path}:{entry.line}: the id {key} is not in {self.origin}. "
                    "Each line should be `id text`, and both files should be of one split."
                )
        if missing := [key for key in self.ids if key not in heard]:
            log.warning(
                f"{path} has no line for {some_of(missing)}. Those references count as deleted."
            )
        return _scored({key: heard[key].value if key in heard else "" for key in self.ids}, path)
