"""Shallow fusion with an n-gram LM. Its vocabulary tells what its tokens are."""

import unicodedata
from bisect import bisect_left
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path

import numpy as np

from kasr_cli.lang.arpa import open_lm
from kasr_cli.lang.kinds import TokenKind, UnitKind
from kasr_cli.lang.ngram_model import END, ROOT, NgramModel
from kasr_cli.lang.units import BLANK_ID, UNKNOWN, UNKNOWN_ID, WORD_START, Units
from kasr_cli.search.fusion import spellings
from kasr_cli.text.hangul import decompose
from kasr_cli.utils.errors import UserError

# What each jamo of a word costs, in nats, if the model lacks that word.
_SPELLING = -2.0


class TokenScorer:
    """For a model in whose tokens every unit can be written."""

    max_gain = 0.0

    def __init__(self, model: NgramModel, tokens: list[list[str]], space: str = WORD_START) -> None:
        self._model, self.start, self.has_spaces = model, model.start, bool(space)

        def ids(own: list[str]) -> list[int]:
            return [model.id_of(x) for x in (space if x == WORD_START else x for x in own) if x]

        self._ids = list(map(ids, tokens))
        # BPE writes a space before the first word, and text has none there.
        self._first_ids = [ids(list(dropwhile(WORD_START.__eq__, own))) for own in tokens]

    def step(self, context: int, unit: int) -> tuple[float, int]:
        total = 0.0
        for token in (self._first_ids if context and context == self.start else self._ids)[unit]:
            score, context = self._model.step(context, token)
            total += score
        return total, context

    def finish(self, context: int) -> float:
        return self._model.score(context, END)[0]


class WordScorer:
    """LM look-ahead: until a word ends, it gets the score of its likeliest completion."""

    # A word's true score may be far above what was charged for it.
    max_gain = 10.0
    has_spaces = True

    def __init__(self, model: NgramModel, spelled: list[str]) -> None:
        self._model, self._spelled, self.start = model, spelled, (model.start, "")
        self._words = {
            decompose(unicodedata.normalize("NFC", word)): word for word in model.vocabulary
        }
        self._sorted = sorted(self._words)
        self._unigrams = np.array([model.vocabulary[self._words[key]] for key in self._sorted])
        self._unknown = model.score(ROOT, UNKNOWN)[0]
        self._charged = lru_cache(100_000)(self._charge)

    def _charge(self, begun: str) -> float:
        if not begun:
            return 0
        first, last = (bisect_left(self._sorted, key) for key in (begun, begun + "\U0010ffff"))
        return float(self._unigrams[first:last].max(initial=self._unknown + _SPELLING * len(begun)))

    def _end_word(self, context: int, word: str) -> tuple[float, int]:
        if not word:
            return 0, context
        score, context = self._model.score(context, self._words.get(word, UNKNOWN))
        return score + (word not in self._words) * _SPELLING * len(word), context

    def step(self, state: tuple[int, str], unit: int) -> tuple[float, tuple[int, str]]:
        context, before = state
        *ended, begun = (before + self._spelled[unit]).split(WORD_START)
        total = self._charged(begun) - self._charged(before)
        for word in ended:
            score, context = self._end_word(context, word)
            total += score
        return total, (context, begun)

    def finish(self, state: tuple[int, str]) -> float:
        score, context = self._end_word(*state)
        return score - self._charged(state[1]) + self._model.score(context, END)[0]


def load_lm(path: Path, units: Units) -> TokenScorer | WordScorer:
    model = open_lm(path)
    kind = model.kind
    if kind is TokenKind.WORD:
        return WordScorer(model, spellings(units))
    symbols = ["" if at in (BLANK_ID, UNKNOWN_ID) else s for at, s in enumerate(units.symbols)]
    if kind is TokenKind.BPE:
        if {one for one in model.tokens if one.startswith(WORD_START)} - set(symbols):
            raise UserError(
                f"{path} is over other BPE units than this model's. Use kasr lm --lang."
            )
        return TokenScorer(model, [[symbol] if symbol else [] for symbol in symbols])
    if kind is TokenKind.SYLLABLE and units.kind is UnitKind.JAMO:
        raise UserError(
            f"{path} is over syllables, and this model writes jamo. Use kasr lm --units jamo."
        )
    # ESPnet has its own name for a space, and some tools count none.
    space = next((one for one in (WORD_START, "<space>") if one in model.vocabulary), "")
    letters = spellings(units) if kind is TokenKind.JAMO else symbols
    return TokenScorer(model, list(map(list, letters)), space)
