"""Contextual biasing: hotwords."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from kasr_cli.lang.units import UNKNOWN_ID, WORD_START, Units
from kasr_cli.search.fusion import spellings
from kasr_cli.search.options import RANGES, SearchOptions
from kasr_cli.text.hangul import decompose
from kasr_cli.text.normalize import label_text
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import numbered_lines

_MAX_LETTERS = 100
_MAX_SCORE = RANGES["hotword_boost"][1]
_SCORED = re.compile(r"(.*\S)\s+:(\d+\.?\d*|\.\d+)")  # as sherpa-onnx writes it
_SECOND_COLUMN = re.compile(r"\t|(?<!\d),|,(?!\d{3})|(?<!\d): ?[-+]?[\d.]+$| \d+\.\d+$")


def _split_score(line: str) -> tuple[str, float]:
    scored = _SCORED.fullmatch(line.strip())
    return (scored[1], float(scored[2])) if scored else (line, 1.0)


def read_hotwords(path: Path) -> tuple[str, ...]:
    lines = [(number, line) for number, line in numbered_lines(path) if line[0] != "#"]
    for number, line in lines:
        if _SECOND_COLUMN.search(_split_score(line)[0]):
            raise UserError(
                f"{path}:{number}: write one hotword a line, with any score as in `삼성 :2.0`."
            )
    return tuple(line for _, line in lines)


def with_hotwords_read(options: SearchOptions) -> SearchOptions:
    """With the phrases in place of their file, which may be a pipe that can be read only once."""
    phrases = options.hotwords
    return (
        replace(options, hotwords=read_hotwords(phrases)) if isinstance(phrases, Path) else options
    )


class Hotwords:
    """Pays a hotword's score for each of its jamo, and takes that back if it is left unfinished.

    A hotword starts a word, and a particle may follow it. The state is the match in hand.
    """

    start = WORD_START

    def __init__(self, phrases: Iterable[str], units: Units) -> None:
        scores = {label_text(text): score for text, score in map(_split_score, phrases)}
        scores.pop("", None)
        if long := [text for text in scores if len(text) > _MAX_LETTERS]:
            raise UserError(f"A hotword has at most {_MAX_LETTERS} letters: {long[0][:20]}...")
        if high := [text for text, score in scores.items() if score > _MAX_SCORE]:
            raise UserError(f"A hotword's score is at most {_MAX_SCORE}: {first_few(high)}.")
        if strange := [text for text in scores if UNKNOWN_ID in units.encode(text)]:
            log.warning("The model has no units to write the hotwords %s.", first_few(strange))
        self.max_gain = max(scores.values(), default=0.0)
        self._spelled = spellings(units)
        whole = {decompose(f" {text}").replace(" ", WORD_START): s for text, s in scores.items()}
        # For each beginning of a hotword: all that is paid for it, and what whole hotwords earned.
        self._paid = {"": 0.0, WORD_START: 0.0}
        self._earned = dict(self._paid)
        for word, score in whole.items():
            for end in range(2, len(word) + 1):
                begun, jamo = word[:end], end - 1
                earned = max(self._earned[begun[:-1]], whole.get(begun, 0) * jamo)
                self._earned[begun] = earned
                self._paid[begun] = max(self._paid.get(begun, earned), score * jamo)

    def step(self, match: str, unit: int) -> tuple[float, str]:
        total = 0.0
        for jamo in self._spelled[unit]:
            if (longer := match + jamo) in self._paid:
                total += self._paid[longer] - self._paid[match]
            else:
                while longer not in self._paid:
                    start = longer.find(WORD_START, 1)
                    longer = longer[start:] if start > 0 else ""
                total += self._paid[longer] + self.finish(match)
            match = longer
        return total, match

    def finish(self, match: str) -> float:
        return self._earned[match] - self._paid[match]
