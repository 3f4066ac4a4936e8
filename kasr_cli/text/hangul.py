"""Syllables to conjoining jamo and back."""

import re
import unicodedata

SILENT_ONSET = "\u110b"
ONSETS = "".join(map(chr, range(0x1100, 0x1113)))
VOWELS = "".join(map(chr, range(0x1161, 0x1176)))
CODAS = "".join(map(chr, range(0x11A8, 0x11C3)))

_SYLLABLES = re.compile("[가-힣]+")
_SPELLED_SYLLABLE = re.compile(f"([{ONSETS}]?)([{VOWELS}][{CODAS}]?)")
# Conjoining, compatibility, extended and half-width jamo.
_JAMO = re.compile("[\u1100-\u11ff\u3130-\u318f\ua960-\ua97f\ud7b0-\ud7ff\uffa0-\uffdc]")


def decompose(text: str) -> str:
    """Spell syllables as jamo, without the silent ㅇ, which has no sound to learn."""
    return _SYLLABLES.sub(
        lambda run: unicodedata.normalize("NFD", run[0]).replace(SILENT_ONSET, ""), text
    )


def compose(jamo: str) -> str:
    """Undo `decompose`. A consonant with no vowel to lean on is dropped."""
    return drop_lone_jamo(
        _SPELLED_SYLLABLE.sub(
            lambda parts: unicodedata.normalize("NFC", (parts[1] or SILENT_ONSET) + parts[2]), jamo
        )
    )


def drop_lone_jamo(text: str) -> str:
    return _JAMO.sub("", text)
