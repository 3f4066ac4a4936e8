"""Error rates: total edit errors over total reference length."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from kasr_cli.scoring.spacing import respace
from kasr_cli.text.normalize import normalize
from kasr_cli.text.read_aloud import read_aloud

MEASURES = {
    "cer": "CER",
    "cer_spaces": "CER with spaces",
    "wer": "WER",
    "swer": "sWER",
    "jer": "Jamo error rate",
    "cer_spoken": "CER read aloud",
    "uer": "Unit error rate",
}
_IS_SPOKEN, _LATIN_WORD = re.compile("[가-힣 .,?!]*").fullmatch, re.compile("[A-Za-z]+")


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


def spoken_form(text: str) -> str:
    return read_aloud(text).casefold()


class Texts(NamedTuple):
    """Each utterance in its `scored_form`, and in its `spoken_form`."""

    scored: list[str]
    spoken: list[str]


def paired(references: Sequence[str], hypotheses: Sequence[str]) -> tuple[Texts, Texts]:
    """For texts as they were written, since reading them aloud needs their capitals and marks."""
    refs, hyps = (Texts(list(map(scored_form, x)), []) for x in (references, hypotheses))
    for ref, hyp, *scored in zip(references, hypotheses, refs.scored, hyps.scored, strict=True):
        if scored[0] == scored[1]:  # Marks that no measure counts must not part their readings.
            hyp = ref
        for texts, text, own in zip((refs, hyps), (ref, hyp), scored, strict=True):
            texts.spoken.append(own if _IS_SPOKEN(text) else spoken_form(_cased_as(text, ref)))
    return refs, hyps


def _cased_as(text: str, reference: str) -> str:
    """Case is not scored, and ktx must be read as the reference's KTX is."""
    known = {word.lower(): word for word in _LATIN_WORD.findall(reference)}
    return _LATIN_WORD.sub(lambda word: known.get(word[0].lower(), word[0]), text)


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
    refs: Texts, hyps: Texts, split_units: Callable[[str], list[str]] | None = None
) -> dict[str, Tally]:
    """Every measure. `uer` needs `split_units`."""
    references, hypotheses = refs.scored, hyps.scored
    tallies = {
        "cer": _tally(_letters, references, hypotheses),
        "cer_spaces": _tally(str, references, hypotheses),
        "wer": _tally(str.split, references, hypotheses),
        "swer": _tally(str.split, references, respace(references, hypotheses)),
        "jer": _tally(_jamo, references, hypotheses),
        "cer_spoken": _tally(_letters, refs.spoken, hyps.spoken),
    }
    return tallies | ({"uer": _tally(split_units, references, hypotheses)} if split_units else {})
