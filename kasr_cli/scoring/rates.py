"""Error rates: total edit errors over total reference length."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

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
# sWER aligns in a full table, which takes 400 MB at this length.
MAX_CHARACTERS = 10_000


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


def scored_form(text: str) -> str:
    return normalize(text).casefold()


def _count(reference: Sequence[str], hypothesis: Sequence[str]) -> ErrorCount:
    return ErrorCount(Levenshtein.distance(reference, hypothesis), len(reference))


def character_errors(reference: str, hypothesis: str) -> ErrorCount:
    """The count behind `cer` alone."""
    return _count(*(scored_form(text).replace(" ", "") for text in (reference, hypothesis)))


def count_errors(
    pairs: Iterable[tuple[str, str]], split_units: Callable[[str], list[str]] | None = None
) -> dict[str, ErrorCount]:
    """Every measure, summed over (reference, hypothesis) pairs. `uer` needs `split_units`."""
    totals = {name: ErrorCount() for name in MEASURES if name != "uer" or split_units}
    for pair in pairs:
        texts = [scored_form(text) for text in pair]
        reference_words, hypothesis_words = (text.split() for text in texts)
        letters = [text.replace(" ", "") for text in texts]
        totals["cer"] += _count(*letters)
        totals["cer_spaces"] += _count(*texts)
        totals["wer"] += _count(reference_words, hypothesis_words)
        totals["swer"] += _count(reference_words, respace(reference_words, hypothesis_words))
        totals["jer"] += _count(*(unicodedata.normalize("NFD", text) for text in letters))
        if split_units:
            totals["uer"] += _count(*map(split_units, texts))
    return totals
