"""Phones as a model's units: words to phones, and phones to Hangul as it is spoken."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kasr_cli.files import numbered_lines
from kasr_cli.g2p.notation import AS_JAMO
from kasr_cli.text.hangul import compose

LEXICON = "lexicon.txt"


def read_entries(path: Path) -> dict[str, list[str]]:
    """A `lexicon.txt` as kasr wrote it. A model folder has none."""
    entries: dict[str, list[str]] = {}
    for _, line in numbered_lines(path) if path.exists() else ():
        word, *phones = line.split()
        entries.setdefault(word, []).append(" ".join(phones))
    return entries


class Phonetics:
    """A word's phones are its first in the lexicon, or else those that G2P gives it."""

    def __init__(self, lexicon: dict[str, list[str]]) -> None:
        self._known = {word: said[0] for word, said in lexicon.items()}

    def phones(self, words: Sequence[str]) -> list[list[str]]:
        """A word that cannot be said stands for itself, in brackets."""
        if new := sorted(set(words) - self._known.keys()):
            from kasr_cli.lang.lexicon import pronounce_words

            said = pronounce_words(new, ())
            self._known |= {word: said.get(word, [f"[{word}]"])[0] for word in new}
        return [self._known[word].split() for word in words]


def as_spoken(phones: Iterable[str]) -> str:
    return compose("".join(AS_JAMO.get(phone, phone) for phone in phones))
