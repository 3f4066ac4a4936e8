"""KsponSpeech's transcription marks."""

import re
from enum import StrEnum

from kasr_cli.text.normalize import normalize, plain_forms


class Side(StrEnum):
    """Which half of `(spelling)/(pronunciation)` to keep."""

    SPELLING = "spelling"
    PRONUNCIATION = "pronunciation"


class UnbalancedBrackets(ValueError):
    """Without its closing or opening bracket, a pair's two sides cannot be told apart."""


# The slash is sometimes forgotten.
_PAIR = re.compile(r"\(([^()]*)\)(?:\s*/\s*|(?!\([^()]*\)\s*/\s*\())\(([^()]*)\)")
# Brackets that are text. Beside a slash they are half of a pair that lost its other brackets.
_BRACKETED = re.compile(r"(?<!/)\([^()]*\)(?!/\S)")
# Breath, laugh, overlap, noise, unintelligible.
_EVENT = r"(?<![A-Za-z\d])[blonu]/"
# A slash ends a filler and a plus a repetition, except between digits or Latin letters.
_OUTSIDE_PAIRS = re.compile(rf"{_EVENT}|(?<![A-Za-z\d])[/+]|[/+](?![A-Za-z\d])")
# Inside a pair they can also end a word, as in (C++)/(씨 플플).
_INSIDE_PAIRS = re.compile(rf"{_EVENT}(?![A-Za-z])|(?<![A-Za-z\d+])\+(?!\d)")


def clean_transcript(raw: str, side: Side = Side.SPELLING) -> str:
    """One side of a raw transcript, normalised. Fillers and repeated words stay as words."""
    # Text, spelling, pronunciation, text, and so on.
    parts = _PAIR.split(plain_forms(raw).replace("*", ""))
    if re.search("[()]", _BRACKETED.sub("", " ".join(parts[::3]))):
        raise UnbalancedBrackets("a bracket is not balanced")
    chosen = parts[1::3] if side is Side.SPELLING else parts[2::3]
    return normalize(
        "".join(
            _OUTSIDE_PAIRS.sub(" ", text) + _INSIDE_PAIRS.sub(" ", half)
            for text, half in zip(parts[::3], [*chosen, ""], strict=True)
        )
    )
