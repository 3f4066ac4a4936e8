"""What labelling finds in a recording, and its form in a manifest."""

from pathlib import Path
from typing import NamedTuple

from kasr_cli.manifests.entries import labelled_by, mono_cut
from kasr_cli.manifests.manifest import Fields

# Keys of a cut's `custom`: the file that was converted, and why the cut has no text.
ORIGIN, DROPPED = "origin", "dropped"
MAX_SECONDS = 30


class Label(NamedTuple):
    """A stretch of speech, in seconds."""

    start: float
    end: float
    text: str
    dropped: str = ""
    """Why it is not trained on with that text."""
    confidence: float | None = None
    """If the text is the teacher's."""

    def name(self, recording: str) -> str:
        return f"{recording}-{round(1000 * self.start):08}"

    def as_cut(self, recording: Fields, origin: Path | None, teacher: str) -> Fields:
        rate = recording["sampling_rate"]
        first, last = (
            round(self.start * rate),
            min(recording["num_samples"], round(self.end * rate)),
        )
        text = None if self.dropped else self.text
        cut = mono_cut(
            self.name(recording["id"]), recording, first / rate, (last - first) / rate, text, None
        )
        custom: Fields = {DROPPED: self.dropped} if self.dropped else {}
        if text and self.confidence is not None:
            custom |= {**labelled_by(teacher), "confidence": round(self.confidence, 3)}
        custom |= {ORIGIN: str(origin)} if origin else {}
        return cut | {"custom": custom} if custom else cut
