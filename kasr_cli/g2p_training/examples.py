"""Training examples from a pronunciation table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.converter import END
from kasr_cli.g2p.description import Symbols
from kasr_cli.g2p.kinds import Target
from kasr_cli.g2p.korean import open_choices, pronounce
from kasr_cli.g2p.spelling import FINAL_L, HANGUL_WORD, LetterEncoder, features
from kasr_cli.g2p.table import Pronunciation, Table
from kasr_cli.text.hangul import split_syllable
from kasr_cli.utils.errors import UserError

_MAX_PHONES = 1000


class Example(NamedTuple):
    word: str
    letters: np.ndarray  # [letters, features]
    decoder_inputs: np.ndarray  # [steps]
    targets: np.ndarray  # [steps, labels]: the labels that the table accepts; none, if it is silent
    teacher_probs: np.ndarray | None = None  # [steps, labels]: the ensemble's probabilities
    weight: float = 0  # the ensemble's share of the loss


def find_symbols(table: Table, target: Target, path: Path, text: Collection[str] = ()) -> Symbols:
    """`text` has the words of running text, if the model learns from any."""
    phones = sorted({phone for prons in table.values() for one in prons for phone in one})
    in_hangul = [bool(HANGUL_WORD.fullmatch(phone)) for phone in phones]
    words = list(table)
    if target is Target.JUNCTURES:
        if not any(in_hangul):
            raise UserError(f"{path} has no pronunciations in Hangul. Set target to phones.")
        phones, words = [], list(filter(HANGUL_WORD.fullmatch, [*words, *text]))
    elif all(in_hangul):
        raise UserError(f"{path} has its pronunciations in Hangul. Set target to junctures.")
    elif len(phones) > _MAX_PHONES:
        raise UserError(
            f"{path} has {len(phones):,} different phones, such as {phones[-1]}, and the limit "
            f"is {_MAX_PHONES:,}. Put a space between each two phones."
        )
    letters = {one for word in words for letter in features(word, target) for one in letter}
    if not text:
        letters.discard(FINAL_L)
    return Symbols(target=target, letters=tuple(sorted(letters)), phones=tuple(phones))


def make_examples(table: Table, symbols: Symbols) -> Iterator[Example]:
    """Words that a model with these symbols cannot read or write get none."""
    letter_encoder = LetterEncoder(symbols.letters, symbols.target)
    ids = {phone: number for number, phone in enumerate(symbols.phones, start=1)}
    one_hot = np.eye(len(ids) + 1, dtype=bool)
    for word in filter(letter_encoder.can_read, table):
        letters = letter_encoder(word).astype(np.int32)
        if symbols.target is Target.PHONES:
            for phones in table[word]:
                if all(phone in ids for phone in phones):
                    labels = np.array([END, *(ids[phone] for phone in phones), END])
                    yield Example(word, letters, labels[:-1], one_hot[labels[1:]])
        elif (targets := juncture_targets(word, table[word])) is not None:
            yield Example(word, letters, np.array(letter_encoder.choice_bits(word)), targets)


def text_examples(
    junctures: Mapping[str, Sequence[Juncture | None]], symbols: Symbols
) -> Iterator[Example]:
    """For words with the juncture after each syllable, or None where it is not known."""
    letter_encoder = LetterEncoder(symbols.letters, symbols.target)
    for word, chosen in junctures.items():
        bits, targets = letter_encoder.choice_bits(word), np.zeros((len(word), len(Juncture)), bool)
        for at, juncture in enumerate(first_alike(word, chosen)):
            if juncture is not None and bits[at] >> juncture & 1:
                targets[at, juncture] = True
        # A word with nothing to choose teaches nothing.
        if any(row.any() and bit.bit_count() > 1 for row, bit in zip(targets, bits, strict=True)):
            yield Example(word, letter_encoder(word).astype(np.int32), np.array(bits), targets)


def first_alike(word: str, junctures: Sequence[Juncture | None]) -> list[Juncture | None]:
    """For each juncture, the first that sounds the same there. A model chooses among those."""
    spoken = pronounce([word], [juncture or Juncture.PLAIN for juncture in junctures[:-1]])
    places = zip(junctures, open_choices(word), pairwise(spoken), strict=False)
    return [
        *(None if one is None else place.get((a.coda, b.onset)) for one, place, (a, b) in places),
        junctures[-1],
    ]


def juncture_targets(word: str, accepted: Sequence[Pronunciation]) -> np.ndarray | None:
    """[syllables, junctures]. None if no pronunciation has a syllable for each written one."""
    texts = ["".join(pronunciation) for pronunciation in accepted]
    texts = [text for text in texts if len(text) == len(word) and HANGUL_WORD.fullmatch(text)]
    if not texts:
        return None
    targets, places = np.zeros((len(word), len(Juncture)), dtype=bool), open_choices(word)
    for text in texts:
        for at, (before, after) in enumerate(pairwise(map(split_syllable, text))):
            if (juncture := places[at].get((before.coda, after.onset))) is not None:
                targets[at, juncture] = True
    return targets
