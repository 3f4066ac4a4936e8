"""Contextual biasing: hotwords."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from kasr_cli.lang.units import UNKNOWN_ID, WORD_START, Units
from kasr_cli.search.fusion import spellings
from kasr_cli.search.options import SearchOptions
from kasr_cli.text.hangul import decompose
from kasr_cli.text.normalize import label_text
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import numbered_lines

_MAX_LETTERS = 100
_SECOND_COLUMN = re.compile(r"\t|(?<!\d),|,(?!\d{3})|(?<!\d): ?[\d.]+$| \d+\.\d+$")


def read_hotwords(path: Path) -> tuple[str, ...]:
    lines = [(number, line) for number, line in numbered_lines(path) if line[0] != "#"]
    for number, line in lines:
        if _SECOND_COLUMN.search(line):
            raise UserError(f"{path}:{number}: write one hotword a line, and no score beside it.")
    return tuple(line for _, line in lines)


def with_hotwords_read(options: SearchOptions) -> SearchOptions:
    """With the phrases in place of their file, which may be a pipe that can be read only once."""
    phrases = options.hotwords
    return (
        replace(options, hotwords=read_hotwords(phrases)) if isinstance(phrases, Path) else options
    )


class Hotwords:
    """Pays 1 for each jamo along a hotword, and takes that back if the text leaves it unfinished.

    A hotword starts a word, and a particle may follow it. The state is the match in hand.
    """

    start = WORD_START
    max_gain = 1.0

    def __init__(self, phrases: Iterable[str], units: Units) -> None:
        texts = [text for text in dict.fromkeys(map(label_text, phrases)) if text]
        if long := [text for text in texts if len(text) > _MAX_LETTERS]:
            raise UserError(f"A hotword has at most {_MAX_LETTERS} letters: {long[0][:20]}...")
        if strange := [text for text in texts if UNKNOWN_ID in units.encode(text)]:
            log.warning("The model has no units to write the hotwords %s.", first_few(strange))
        whole = {decompose(f" {text}").replace(" ", WORD_START) for text in texts}
        self._spelled = spellings(units)
        # For each beginning of a hotword, what is paid for jamo past its last whole one.
        self._on_credit = {"": 0, WORD_START: 0}
        for word in whole:
            for end in range(2, len(word) + 1):
                begun = word[:end]
                self._on_credit[begun] = 0 if begun in whole else self._on_credit[begun[:-1]] + 1

    def step(self, match: str, unit: int) -> tuple[float, str]:
        total = 0
        for jamo in self._spelled[unit]:
            if (longer := match + jamo) in self._on_credit:
                total += len(longer) > 1
            else:
                while longer not in self._on_credit:
                    start = longer.find(WORD_START, 1)
                    longer = longer[start:] if start > 0 else ""
                total += max(len(longer) - 1, 0) - self._on_credit[match]
            match = longer
        return total, match

    def finish(self, match: str) -> float:
        return -self._on_credit[match]
