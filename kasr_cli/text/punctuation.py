"""Sentence punctuation, from a small tagger of words and from the pauses between them.

local/make_punctuator.py trains it.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from kasr_cli.utils.onnx import open_graph

MODEL = Path(__file__).with_name("punctuator") / "model.onnx"
MARKS = ("", ",", ".", "?")
FEATURES = 7

_DIGITS = re.compile(r"\d[\d,.]*")
# What a pause of each length adds to the log-odds of a sentence's end. The last is a text's end.
_PAUSE_SECONDS, _PAUSE_LOG_ODDS = (0.2, 0.6, 3600, 3601), (-1, 4, 4, 30)
_PAUSE_SHARES = np.array([0, 0.7, 1, 1])  # by mark


def word_features(word: str) -> tuple[str, ...]:
    """Korean says at a word's end whether the sentence goes on, so its endings matter most."""
    word = _DIGITS.sub("0", word.lower())
    # The last vowel and coda, which survive many of a recogniser's errors.
    rhyme = (ord(word[-1]) - ord("가")) % 588 if "가" <= word[-1] <= "힣" else "-"
    ends = (f"-{word[-size:]}" if len(word) >= size else "" for size in (1, 2, 3))
    return word, f"#{rhyme}", f"{word[0]}-", f"{word[:2]}-" * (len(word) > 2), *ends


def feature_ids(words: Sequence[str], ids: Mapping[str, int]) -> np.ndarray:
    """[words, features]. 0 stands for one that the model does not know."""
    return np.array([[ids.get(one, 0) for one in word_features(word)] for word in words])


class Punctuator:
    def __init__(self, path: Path = MODEL) -> None:
        self._graph = open_graph(path, 1, "local/make_punctuator.py")
        known = self._graph.get_modelmeta().custom_metadata_map["features"].split(" ")
        self._ids = dict(zip(known, range(1, len(known) + 1), strict=True))

    def scores(self, words: Sequence[str]) -> np.ndarray:
        """[words, marks]"""
        return self._graph.run(None, {"features": feature_ids(words, self._ids)[None]})[0][0]

    def marks(self, words: Sequence[str], pauses: Sequence[float] | None = None) -> list[str]:
        """The mark after each word. `pauses` has the seconds after each, or NaN if unknown."""
        if not words:
            return []
        if pauses is None:
            pauses = [*[np.nan] * (len(words) - 1), np.inf]
        evidence = np.nan_to_num(np.interp(pauses, _PAUSE_SECONDS, _PAUSE_LOG_ODDS))
        scores = self.scores(words) + evidence[:, None] * _PAUSE_SHARES
        if len(words) == 1:  # In a text 네 has a comma, but here it is a whole answer.
            scores[0, 1] = -np.inf
        # The two marks that end a sentence must not lose by splitting their vote.
        kinds = np.column_stack([scores[:, :2], np.logaddexp(scores[:, 2], scores[:, 3])]).argmax(1)
        return [MARKS[at] for at in kinds + (kinds == 2) * (scores[:, 3] > scores[:, 2])]


@cache
def shipped_punctuator() -> Punctuator:
    return Punctuator()


def punctuate(text: str) -> str:
    """For normalised text."""
    words = text.split()
    return " ".join(map("".join, zip(words, shipped_punctuator().marks(words), strict=True)))
