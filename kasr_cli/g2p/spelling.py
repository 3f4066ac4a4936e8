"""A word as a network reads it: a few features for each letter."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import groupby

import numpy as np

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.kinds import Target
from kasr_cli.g2p.korean import guess_junctures, open_choices
from kasr_cli.text.hangul import split_syllable
from kasr_cli.text.normalize import plain_forms

MAX_LETTERS = 64
HANGUL_WORD = re.compile("[가-힣]+")
# The letter, up to three parts of it, and the rules' guess at the juncture after it.
FEATURES = 5
_JUNCTURE_NAMES = [one.name for one in Juncture]  # An enum is slow to give its own.
FINAL_L = "FINAL_L"
"""Marks a word's last ㄹ. A model that has it among its letters says if that is -(으)ㄹ."""


@cache
def _with_parts(letter: str) -> tuple[str, ...]:
    """So that a rare é or 뷁 is still known by its e or its jamo."""
    return tuple(dict.fromkeys([letter, *unicodedata.normalize("NFD", letter)[:3]]))


def features(word: str, target: Target) -> list[tuple[str, ...]]:
    letters = list(map(_with_parts, word))
    if target is Target.JUNCTURES:
        for at, guess in enumerate(guess_junctures(word)):
            letters[at] += (_JUNCTURE_NAMES[guess],)
        if _ends_in_l(word):
            letters[-1] += (FINAL_L,)
    return letters


def _ends_in_l(word: str) -> bool:
    return split_syllable(word[-1]).coda == "ㄹ"


class LetterEncoder:
    def __init__(self, letters: Iterable[str], target: Target) -> None:
        self._ids = {letter: number for number, letter in enumerate(letters, start=1)}
        self._target, self._row = target, cache(self._ids_of)

    def _ids_of(self, letter: tuple[str, ...]) -> list[int]:
        return [self._ids.get(one, 0) for one in letter] + [0] * (FEATURES - len(letter))

    def can_read(self, word: str) -> bool:
        if not 0 < len(word) <= MAX_LETTERS:
            return False
        if self._target is Target.JUNCTURES:
            return bool(HANGUL_WORD.fullmatch(word))
        return all(self._ids.keys() & _with_parts(letter)[:2] for letter in word)

    def choice_bits(self, word: str) -> list[int]:
        """After each syllable, a bit for each juncture to choose from."""
        bits = [sum(1 << kind for kind in place.values()) for place in open_choices(word)]
        may_tense = FINAL_L in self._ids and _ends_in_l(word)
        return [*bits, 1 << Juncture.PLAIN | may_tense << Juncture.TENSE]

    def words_in(self, text: str) -> list[str]:
        """Marks that the model does not know only part the words."""

        @cache
        def is_gap(letter: str) -> bool:
            kind = unicodedata.category(letter)
            is_mark = kind[0] == "P" or kind == "Cf"
            return letter.isspace() or (is_mark and not self.can_read(letter))

        runs = ("".join(run) for gap, run in groupby(plain_forms(text), is_gap) if not gap)
        return [run for run in runs if any(unicodedata.category(c)[0] != "P" for c in run)]

    def __call__(self, word: str) -> np.ndarray:
        """[letters, features]. 0 stands for none."""
        return np.array(self.rows(word))

    def rows(self, word: str) -> list[list[int]]:
        return list(map(self._row, features(word, self._target)))
