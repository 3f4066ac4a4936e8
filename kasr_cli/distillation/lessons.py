"""A table's words as a network is taught them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kasr_cli.errors import UserError
from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.description import Symbols
from kasr_cli.g2p.kinds import Target
from kasr_cli.g2p.korean import open_choices
from kasr_cli.g2p.network import END
from kasr_cli.g2p.spelling import HANGUL_WORD, Speller, choice_bits, features
from kasr_cli.g2p.syllables import split
from kasr_cli.g2p.table import Pronunciation, Table

_MOST_PHONES = 1000


class Lesson(NamedTuple):
    word: str
    letters: np.ndarray  # [letters, features]
    cues: np.ndarray  # [steps]
    right: np.ndarray  # [steps, labels]: the labels that the table accepts; none, if it is silent
    taught: np.ndarray | None = None  # [steps, labels]: the ensemble's probabilities
    weight: float = 0  # the ensemble's share of the loss


def find_symbols(table: Table, target: Target, path: Path) -> Symbols:
    phones = sorted({phone for said in table.values() for one in said for phone in one})
    in_hangul = [bool(HANGUL_WORD.fullmatch(phone)) for phone in phones]
    words = list(table)
    if target is Target.JUNCTURES:
        if not any(in_hangul):
            raise UserError(f"{path} has no pronunciations in Hangul. Set target to phones.")
        phones, words = [], list(filter(HANGUL_WORD.fullmatch, words))
    elif all(in_hangul):
        raise UserError(f"{path} has its pronunciations in Hangul. Set target to junctures.")
    elif len(phones) > _MOST_PHONES:
        raise UserError(
            f"{path} has {len(phones):,} different phones, such as {phones[-1]}, and the limit "
            f"is {_MOST_PHONES:,}. Put a space between each two phones."
        )
    letters = {one for word in words for letter in features(word, target) for one in letter}
    return Symbols(target=target, letters=tuple(sorted(letters)), phones=tuple(phones))


def make_lessons(table: Table, symbols: Symbols) -> Iterator[Lesson]:
    """Words that a model with these symbols cannot read or write get none."""
    speller = Speller(symbols.letters, symbols.target)
    ids = {phone: number for number, phone in enumerate(symbols.phones, start=1)}
    one_hot = np.eye(len(ids) + 1, dtype=bool)
    for word in filter(speller.can_read, table):
        letters = speller(word).astype(np.int32)
        if symbols.target is Target.PHONES:
            for phones in table[word]:
                if all(phone in ids for phone in phones):
                    labels = np.array([END, *(ids[phone] for phone in phones), END])
                    yield Lesson(word, letters, labels[:-1], one_hot[labels[1:]])
        elif (right := right_junctures(word, table[word])) is not None:
            yield Lesson(word, letters, np.array(choice_bits(word)), right)


def right_junctures(word: str, accepted: Sequence[Pronunciation]) -> np.ndarray | None:
    """[syllables, junctures]. None if no pronunciation has a syllable for each written one."""
    texts = ["".join(pronunciation) for pronunciation in accepted]
    texts = [text for text in texts if len(text) == len(word) and HANGUL_WORD.fullmatch(text)]
    if not texts:
        return None
    right, places = np.zeros((len(word), len(Juncture)), dtype=bool), open_choices(word)
    for text in texts:
        for at, (before, after) in enumerate(pairwise(map(split, text))):
            if (juncture := places[at].get((before.coda, after.onset))) is not None:
                right[at, juncture] = True
    return right
