"""What a corpus reader hands to `prepare`."""

from dataclasses import dataclass
from pathlib import Path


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


@dataclass(frozen=True, slots=True)
class Skipped:
    id: str
    source: str
    reason: str
    text: str | None = None
    """Its transcript, if only the audio is at fault."""
    speaker: str | None = None


Splits = dict[str, list[Utterance | Skipped]]
