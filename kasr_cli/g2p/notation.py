"""Spoken syllables as Hangul, as phones or in the IPA."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import islice

from kasr_cli.text import hangul
from kasr_cli.text.hangul import CODA_LETTERS, ONSET_LETTERS, SILENT_LETTER, VOWEL_LETTERS, Syllable

_SPOKEN_CODAS = "ㄱㄴㄷㄹㅁㅂㅇ"


class Notation(StrEnum):
    HANGUL = "hangul"
    PHONES = "phones"
    IPA = "ipa"


def _symbols(onsets: str, vowels: str, codas: str) -> list[dict[str, str]]:
    """In the order of the letters. `-` is the silent onset."""
    rows = zip((ONSET_LETTERS, VOWEL_LETTERS, _SPOKEN_CODAS), (onsets, vowels, codas), strict=True)
    return [
        {
            letter: symbol
            for letter, symbol in zip(letters, row.split(), strict=True)
            if symbol != "-"
        }
        for letters, row in rows
    ]


_SYMBOLS = {
    Notation.PHONES: _symbols(
        "g kk n d tt r m b pp s ss - j jj ch k t p h",
        "a ae ya yae eo e yeo ye o wa wae oe yo u wo we wi yu eu ui i",
        "K N T L M P NG",
    ),
    Notation.IPA: _symbols(
        "k k͈ n t t͈ ɾ m p p͈ s s͈ - tɕ t͈ɕ tɕʰ kʰ tʰ pʰ h",
        "a ɛ ja jɛ ʌ e jʌ je o wa wɛ ø jo u wʌ we y ju ɯ ɰi i",
        "k̚ n t̚ l m p̚ ŋ",
    ),
}
PHONES = [phone for symbols in _SYMBOLS[Notation.PHONES] for phone in symbols.values()]
_CONJOINING = (
    dict(zip(ONSET_LETTERS, hangul.ONSETS, strict=True)),
    dict(zip(VOWEL_LETTERS, hangul.VOWELS, strict=True)),
    dict(zip(CODA_LETTERS[1:], hangul.CODAS, strict=True)),
)
AS_JAMO = {
    phone: jamo[letter]
    for symbols, jamo in zip(_SYMBOLS[Notation.PHONES], _CONJOINING, strict=True)
    for letter, phone in symbols.items()
}


def as_phones(syllable: Syllable) -> list[str]:
    """A coda that is never spoken stays as its letter."""
    pairs = zip(
        _SYMBOLS[Notation.PHONES],
        syllable._replace(onset=syllable.onset.strip(SILENT_LETTER)),
        strict=True,
    )
    return [symbols.get(letter, letter) for symbols, letter in pairs if letter]


def _sounds(syllables: Sequence[Syllable], notation: Notation) -> Iterator[list[str]]:
    coda = ""
    for syllable in syllables:
        pairs = zip(_SYMBOLS[notation], syllable, strict=True)
        sounds = [symbols[letter] for symbols, letter in pairs if letter in symbols]
        if notation is Notation.IPA and coda == syllable.onset == "ㄹ":
            sounds[0] = "l"
        coda = syllable.coda
        yield sounds


def write(syllables: Sequence[Syllable], words: Sequence[str], notation: Notation) -> str:
    """Hangul and the IPA keep the words' spaces. Phones have a space between each two."""
    if notation is Notation.PHONES:
        return " ".join(sound for sounds in _sounds(syllables, notation) for sound in sounds)
    is_hangul = notation is Notation.HANGUL
    written = map(str, syllables) if is_hangul else map("".join, _sounds(syllables, notation))
    return " ".join("".join(islice(written, len(word))) for word in words)
