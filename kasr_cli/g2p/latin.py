"""Latin words in Korean text: by their letters' names, or as English words."""

import re
import unicodedata
from collections.abc import Iterable

from kasr_cli.g2p.exported import shipped_student
from kasr_cli.g2p.kinds import Language
from kasr_cli.g2p.loanwords import in_hangul
from kasr_cli.text.counters import LETTERS
from kasr_cli.text.read_aloud import LATIN

LATIN_WORD = re.compile(f"[{LATIN}]+(?:'[a-z]+)?")
# iPhone, YouTube and USBs have parts, which are read one by one.
_PART_BEGINS = re.compile(
    r"(?<=[a-z])(?<!Mc)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Z]{2})(?=s$)"
)
_TITLES = {"Mr": "mister", "Mrs": "missus", "Dr": "doctor"}
_VOWEL = re.compile("[aeiouy]", re.IGNORECASE)


def _unaccented(word: str) -> str:
    return "".join(
        filter(lambda c: not unicodedata.combining(c), unicodedata.normalize("NFD", word))
    )


def _is_spelled(part: str) -> bool:
    letters = part.replace("'", "")
    return part.isascii() and (len(letters) == 1 or part.isupper() or not _VOWEL.search(part))


def by_letter_names(word: str) -> str:
    return "".join(LETTERS[letter] for letter in word.upper() if letter != "'")


def latin_in_hangul(words: Iterable[str]) -> dict[str, str]:
    """A word that the English student cannot read is left out."""
    parts = {word: _PART_BEGINS.split(_TITLES.get(word) or _unaccented(word)) for word in words}
    every = {part for split in parts.values() for part in split}
    written = {part: by_letter_names(part) for part in every if _is_spelled(part)}
    if english := sorted(every - written.keys()):
        prons = shipped_student(Language.ENGLISH).pronounce(part.lower() for part in english)
        hangul = {word: in_hangul(word, phones) for word, phones in prons.items()}
        written |= {part: hangul[part.lower()] for part in english if part.lower() in hangul}
    return {
        word: "".join(written[part] for part in split)
        for word, split in parts.items()
        if all(part in written for part in split)
    }
