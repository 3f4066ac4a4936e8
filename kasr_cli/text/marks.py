"""Transcription marks: KsponSpeech's, those of AI-Hub's other corpora, and tags for noises."""

import re
from enum import StrEnum

from kasr_cli.text.normalize import is_plain, normalize, plain_forms


class Side(StrEnum):
    """Which half of `(spelling)/(pronunciation)` to keep."""

    SPELLING = "spelling"
    PRONUNCIATION = "pronunciation"


class UnbalancedBrackets(ValueError):
    """Without its closing or opening bracket, a pair's two sides cannot be told apart."""


HOW_TO_PAIR = "Write pairs as (spelling)/(pronunciation)."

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
# A star marks unclear speech, except between digits.
_STAR = re.compile(r"(?<!\d)\*|\*(?!\d)")
# Only KsponSpeech's style has these. n/a and C++ are ordinary text.
_TELLING = re.compile(rf"\)\s*/\s*\(|{_EVENT}(?![A-Za-z\d])|\((?:NO|SN|FP|SP) ?:|\(\(\s*\)\)")

_SOUND = (
    r"(?:(?:spoken|vocalized|background)[ _-])?noises?|laugh(?:s|ter|ing)?|applau(?:se|ding)"
    r"|(?:cough|breath|sigh)(?:s|ing)?|music|bgm|clearing|singing|sil|silence|unk|nsn|spn"
    r"|inaudible|unintelligible"
    r"|(?:웃음|박수|음악|기침|잡음|소음|한숨|침묵|무음|환호|목청)(?: ?소리)?"
)
# In angle brackets, Korean is a title: 영화 <침묵>.
_NOISE = re.compile(
    rf"(?:[(\[{{]|<(?![가-힣]))\s*(?:{_SOUND})[\s\d:]*[)\]}}>]|!SIL\b", re.IGNORECASE
)
# Noise, the speaker's noise, a filler and unclear speech. What a tag holds was said.
_TAG = re.compile(r"\((?:NO|SN|FP|SP) ?:([^()]*)\)")
_AIHUB_NOISE = re.compile(
    rf"(?<!\))/\((?:{_SOUND})\)|/\((?:noise|bgm)\)|\{{[A-Za-z ]+\}}|(?<!\w)@(?:{_SOUND})",
    re.IGNORECASE,
)
# A guess at unclear speech. An x stands for a syllable that there is none for.
_UNCLEAR = re.compile(r"\(\(([^()]*)\)\)")
_UNHEARD = re.compile(r"(?<![A-Za-z])[xX]+(?![A-Za-z])")
# Names and numbers that were taken out of the text: #@이름#, &name1&, @이름2.
_MASK = re.compile(
    r"#@?[^#\s]+#|(?<![A-Za-z])&[A-Za-z가-힣][\w-]*&|(?<!\w)@(?:이름|상호명|주소|name)\d*"
)


def is_masked(raw: str) -> bool:
    """Whether words of an AI-Hub transcript are hidden, so that it cannot match its audio."""
    return bool(_MASK.search(plain_forms(raw)))


def clean_ksponspeech(raw: str, side: Side = Side.SPELLING) -> str:
    """One side of a raw transcript, normalised. Fillers and repeated words stay as words."""
    # Text, spelling, pronunciation, text, and so on.
    parts = _PAIR.split(_STAR.sub("", plain_forms(raw)))
    if re.search("[()]", _BRACKETED.sub("", " ".join(parts[::3]))):
        raise UnbalancedBrackets("a bracket is not balanced")
    chosen = parts[1::3] if side is Side.SPELLING else parts[2::3]
    clean = ""
    for text, half in zip(parts[::3], [*chosen, ""], strict=True):
        for piece in (_OUTSIDE_PAIRS.sub(" ", _NOISE.sub(" ", text)), _INSIDE_PAIRS.sub(" ", half)):
            clean += " " * (clean[-1:].isdecimal() and piece[:1].isdecimal()) + piece
    return normalize(clean)


def clean_aihub(raw: str, side: Side = Side.SPELLING) -> str:
    """KsponSpeech's marks, and those that later corpora added."""
    text = _AIHUB_NOISE.sub(" ", _MASK.sub(" ", plain_forms(raw)))
    text = _UNCLEAR.sub(lambda guess: _UNHEARD.sub("", guess[1]), _TAG.sub(r"\1", text))
    return clean_ksponspeech(text, side)


def without_marks(raw: str, side: Side = Side.SPELLING) -> str:
    """For text of unknown style. Only a line that surely has a corpus's marks is read by them."""
    if is_plain(raw):
        return raw
    text = plain_forms(raw)
    return clean_aihub(text, side) if _TELLING.search(text) else _NOISE.sub(" ", text)
