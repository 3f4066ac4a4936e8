"""Word and phone error rates, against all of a word's references."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from kasr_cli.g2p.notation import as_phones
from kasr_cli.g2p.spelling import HANGUL_WORD
from kasr_cli.g2p.table import Pronunciation, Table
from kasr_cli.text.hangul import split_syllable
from kasr_cli.utils.errors import UserError


class Rates(NamedTuple):
    wrong_words: int
    words: int
    phone_errors: int
    phones: int

    @property
    def wer(self) -> float:
        return 100 * self.wrong_words / self.words

    @property
    def per(self) -> float:
        return 100 * self.phone_errors / self.phones


def _phones(pronunciation: Pronunciation) -> list[str]:
    """Hangul counts by its sounds: an onset, a vowel and a coda are a phone each."""
    text = "".join(pronunciation)
    if not HANGUL_WORD.fullmatch(text):
        return list(pronunciation)
    return [phone for syllable in text for phone in as_phones(split_syllable(syllable))]


def check_same_phones(references: Table, prons: Mapping[str, Pronunciation], path: Path) -> None:
    """Refuse to score in one alphabet against another."""
    expected = {phone for accepted in references.values() for phone in _phones(accepted[0])}
    found = {phone for word in references.keys() & prons.keys() for phone in _phones(prons[word])}
    if found & {phone.rstrip("012") for phone in expected} - expected and not any(
        phone[-1] in "012" for phone in found
    ):
        raise UserError(f"{path} marks stress, as in AE1, and these phones do not. Remove it.")
    if len(found & expected) <= len(found - expected):
        raise UserError(
            f"The pronunciations to score are not in the phones of {path}, or not for its words. "
            "Name its model with --model or --language, or check HYP."
        )


def error_rates(references: Table, prons: Mapping[str, Pronunciation]) -> Rates:
    """A word is held against its nearest reference. One that is not in `prons` is all wrong."""
    wrong_words, errors, phones = 0, 0, 0
    for word, accepted in references.items():
        heard = _phones(prons.get(word, ()))
        distance, length = min(
            (Levenshtein.distance(right, heard), len(right)) for right in map(_phones, accepted)
        )
        wrong_words += distance > 0
        errors, phones = errors + distance, phones + length
    return Rates(wrong_words, len(references), errors, phones)
