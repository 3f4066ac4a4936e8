"""What a corpus reader hands to `prepare`."""

from dataclasses import dataclass, field
from pathlib import Path

Source = tuple[Path | str, int | None]
"""A file or a command, and the channel to take in place of the mix."""


@dataclass(frozen=True, slots=True)
class Utterance:
    id: str
    audio: Path | str
    """A file, or a shell command that writes audio to standard output."""
    text: str
    speaker: str | None = None
    recording: str | None = None
    """The id that the segments of one recording share."""
    start: float = 0
    end: float | None = None
    # Stamps hash the repr, so a new field in it would redo every corpus.
    channel: int | None = field(default=None, repr=False)

    @property
    def source(self) -> Source:
        return self.audio, self.channel


@dataclass(frozen=True, slots=True)
class Skipped:
    id: str
    source: str
    reason: str
    text: str | None = None
    """Its transcript, if only the audio is at fault."""
    speaker: str | None = None
    expected: bool = field(default=False, repr=False)
    """Published corpora have such utterances, so it is no sign of a broken copy."""


Splits = dict[str, list[Utterance | Skipped]]
Placed = tuple[str, Utterance | Skipped]
"""With its split."""
