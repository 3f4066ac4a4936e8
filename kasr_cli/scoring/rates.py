"""Error rates: total edit errors over total reference length."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from kasr_cli.scoring.spacing import respace
from kasr_cli.text.normalize import normalize

MEASURES = {
    "cer": "CER",
    "cer_spaces": "CER with spaces",
    "wer": "WER",
    "swer": "sWER",
    "jer": "Jamo error rate",
    "uer": "Unit error rate",
}


@dataclass(frozen=True)
class ErrorCount:
    errors: int = 0
    total: int = 0

    def __add__(self, other: "ErrorCount") -> "ErrorCount":
        return ErrorCount(self.errors + other.errors, self.total + other.total)

    @property
    def rate(self) -> float:
        """In percent."""
        return 100 * self.errors / self.total


class Tally(NamedTuple):
    """One measure's counts for each utterance."""

    errors: np.ndarray
    totals: np.ndarray

    def sum(self) -> ErrorCount:
        return ErrorCount(int(self.errors.sum()), int(self.totals.sum()))

    def of(self, utterances: Sequence[int]) -> "Tally":
        return Tally(self.errors[utterances], self.totals[utterances])


def scored_form(text: str) -> str:
    return normalize(text).casefold()


def _letters(text: str) -> str:
    return text.replace(" ", "")


def _jamo(text: str) -> str:
    return unicodedata.normalize("NFD", _letters(text))


def character_errors(reference: str, hypothesis: str) -> ErrorCount:
    """The count behind `cer` alone."""
    ref, hyp = (_letters(scored_form(text)) for text in (reference, hypothesis))
    return ErrorCount(Levenshtein.distance(ref, hyp), len(ref))


def _tally(
    split: Callable[[str], Sequence[str]], references: Iterable[str], hypotheses: Iterable[str]
) -> Tally:
    errors, totals = [], []
    for ref, hyp in zip(map(split, references), map(split, hypotheses), strict=True):
        errors.append(Levenshtein.distance(ref, hyp))
        totals.append(len(ref))
    return Tally(np.array(errors, np.int64), np.array(totals, np.int64))


def tally_errors(
    references: Sequence[str],
    hypotheses: Sequence[str],
    split_units: Callable[[str], list[str]] | None = None,
) -> dict[str, Tally]:
    """Every measure, for texts in their `scored_form`. `uer` needs `split_units`."""
    tallies = {
        "cer": _tally(_letters, references, hypotheses),
        "cer_spaces": _tally(str, references, hypotheses),
        "wer": _tally(str.split, references, hypotheses),
        "swer": _tally(str.split, references, respace(references, hypotheses)),
        "jer": _tally(_jamo, references, hypotheses),
    }
    return tallies | ({"uer": _tally(split_units, references, hypotheses)} if split_units else {})
