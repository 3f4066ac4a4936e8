"""Hangul: syllables to jamo and back."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

SILENT_ONSET = "\u110b"
ONSETS = "".join(map(chr, range(0x1100, 0x1113)))
VOWELS = "".join(map(chr, range(0x1161, 0x1176)))
CODAS = "".join(map(chr, range(0x11A8, 0x11C3)))

_SYLLABLES = re.compile("[가-힣]+")
_SPELLED_SYLLABLE = re.compile(f"([{ONSETS}]?)([{VOWELS}][{CODAS}]?)")
# Conjoining, compatibility, extended and half-width jamo.
_JAMO = re.compile("[\u1100-\u11ff\u3130-\u318f\ua960-\ua97f\ud7b0-\ud7ff\uffa0-\uffdc]")

# The same letters as people type them, so that tables of rules can be read.
ONSET_LETTERS, VOWEL_LETTERS, _CODA_LETTERS = (
    "".join(unicodedata.lookup(f"HANGUL LETTER {unicodedata.name(x).split()[-1]}") for x in jamo)
    for jamo in (ONSETS, VOWELS, CODAS)
)
CODA_LETTERS = ("", *_CODA_LETTERS)
SILENT_LETTER = "ㅇ"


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


class Syllable(NamedTuple):
    onset: str
    vowel: str
    coda: str

    @cache  # noqa: B019 (There are only 11,172.)
    def __str__(self) -> str:
        opening = ONSET_LETTERS.index(self.onset) * len(VOWEL_LETTERS) + VOWEL_LETTERS.index(
            self.vowel
        )
        return chr(ord("가") + opening * len(CODA_LETTERS) + CODA_LETTERS.index(self.coda))


@cache
def split_syllable(character: str) -> Syllable:
    opening, coda = divmod(ord(character) - ord("가"), len(CODA_LETTERS))
    onset, vowel = divmod(opening, len(VOWEL_LETTERS))
    return Syllable(ONSET_LETTERS[onset], VOWEL_LETTERS[vowel], CODA_LETTERS[coda])
