"""What a corpus reader returns: utterances, and those that it skipped."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import readable_name

Source = tuple[Path | str, int | None]
"""A file or a command, and the channel to take in place of the mix."""

DEFAULT_MAX_SKIPPED = 10.0  # percent
_REASONS_SHOWN = 4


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
    labelled_by: str | None = field(default=None, repr=False)
    """The model that wrote its text."""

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


def listing(skipped: Sequence[Skipped]) -> str:
    return "".join(f"{one.id} {readable_name(one.source)}: {one.reason}\n" for one in skipped)


def summary(skipped: Sequence[Skipped]) -> str:
    """The first of them, and how many have each of the commonest reasons."""
    one = min(skipped, key=lambda one: one.expected)
    first = f"{one.id} ({readable_name(one.source)}: {one.reason})"
    if len(skipped) == 1:
        return f"1 utterance, {first}."
    reasons = Counter(re.sub(r"[\d.]+ s\b", "N s", one.reason) for one in skipped)
    counts = "; ".join(f"{why} ({n:,})" for why, n in reasons.most_common(_REASONS_SHOWN))
    others = "; and other reasons" * (len(reasons) > _REASONS_SHOWN)
    return f"{len(skipped):,} utterances: {counts}{others}. The first is {first}."


def check_share(skipped: Sequence[Skipped], total: int, most: float, hint: str) -> None:
    if 2 * sum(one.expected for one in skipped) <= total:
        skipped = [one for one in skipped if not one.expected]
    if 100 * len(skipped) > most * total:
        raise UserError(
            f"{len(skipped) / total:.0%} of {total:,} cannot be used, over the limit of {most:g}%. "
            f"That is {summary(skipped)} {hint} To go on without them, and get their list, "
            "raise --max-skipped."
        )


def check_unique_ids(items: Iterable[Utterance | Skipped], where: object) -> None:
    for name, count in Counter(item.id for item in items).items():
        if count > 1:
            raise UserError(
                f"The id {name} occurs {count} times in {where}. "
                "Remove the extra transcript, or the second copy of the file or the corpus."
            )
