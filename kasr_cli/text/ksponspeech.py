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


_PAIR = re.compile(r"\((?P<spelling>[^()]*)\)\s*/\s*\((?P<pronunciation>[^()]*)\)")
_BRACKETED = re.compile(r"\([^()]*\)")
# Breath, laugh, overlap, noise, unintelligible; but not the l/ of "ml/" or the b/ of "Mb/s".
_EVENT = re.compile(r"(?<![A-Za-z])[blonu]/(?![A-Za-z](?!/))")
_REPETITION = re.compile(r"\+(?!\d)")
# Holds the place of a plus sign that is text, as in (C++)/(씨 플플), while marks are removed.
_KEPT_PLUS = "\ue000"


def clean_transcript(raw: str, side: Side = Side.SPELLING) -> str:
    """One side of a raw transcript, normalised. Fillers and repeated words stay as words."""

    def choose(pair: re.Match[str]) -> str:
        return re.sub(r"(?<=[A-Za-z\d+])\+", _KEPT_PLUS, pair[side.value])

    text = _PAIR.sub(choose, plain_forms(raw))
    if re.search("[()]", _BRACKETED.sub("", text)):
        raise UnbalancedBrackets("a bracket is not balanced")
    text = _REPETITION.sub(" ", _EVENT.sub(" ", text)).replace("*", "")
    return normalize(text.replace(_KEPT_PLUS, "+"))
