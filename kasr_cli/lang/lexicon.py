"""`lexicon.txt`: every way to say each word of a corpus."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.exported import shipped_student
from kasr_cli.g2p.kinds import Language
from kasr_cli.g2p.korean import MAX_VARIANTS, pronounce
from kasr_cli.g2p.lines import korean_lines
from kasr_cli.g2p.notation import PHONES, Notation, write
from kasr_cli.g2p.spelling import HANGUL_WORD
from kasr_cli.g2p.table import table_rows
from kasr_cli.text.normalize import label_text
from kasr_cli.text.read_aloud import read_aloud
from kasr_cli.utils.errors import UserError

Lexicon = dict[str, list[str]]
"""For each word, its pronunciations: phones with a space between each two."""

_WORDS_AT_ONCE = 20_000
_DIGIT = re.compile(r"\d")
# Case does not settle how these are read: NASA is mostly a word, and usb its letters.
_MAYBE_A_WORD = re.compile(r"(?<![A-Za-z])(?=[A-Z]*[AEIOU])[A-Z]{4,}(?![A-Za-z])")
_MAYBE_LETTERS = re.compile(r"(?<![A-Za-z\d'])[A-Za-z][a-z]{1,2}(?![A-Za-z'])")


def read_lexicon(path: Path) -> Lexicon:
    """A user's own, in kasr's phones or in Hangul as it is spoken."""
    lexicon: Lexicon = {}
    for place, written, prons in table_rows(path):
        if written.startswith(("<", "!")):  # Kaldi's <unk> and !SIL are no words.
            continue
        if len((word := label_text(written)).split()) != 1:
            raise UserError(f"{place}: in a transcript, {written} is not one word.")
        if HANGUL_WORD.fullmatch(text := "".join(prons)):
            spoken = pronounce([text], [Juncture.PLAIN] * (len(text) - 1))
            phones = write(spoken, [text], Notation.PHONES)
        elif strange := [phone for phone in prons if phone not in PHONES]:
            raise UserError(
                f"{place}: {strange[0]} is not one of kasr's phones. Write the pronunciation in "
                f"Hangul, or with these: {' '.join(PHONES)}"
            )
        else:
            phones = " ".join(prons)
        if phones not in lexicon.setdefault(word, []):
            lexicon[word].append(phones)
    return lexicon


def _readings_of_numbers(texts: Iterable[str]) -> dict[str, list[str]]:
    """The next word may change how a number is read: 3 개 is 세 개, and 3번 출구 is 삼 번 출구.

    So may the number change that word: the km of 5 km is 킬로미터.
    """
    pairs = {
        pair
        for text in filter(_DIGIT.search, texts)
        for pair in pairwise(text.split())
        if _DIGIT.search(pair[0])
    }
    readings = defaultdict(set)
    for word, following in pairs:
        both, ending = read_aloud(f"{word} {following}"), read_aloud(following)
        if both.endswith(ending):
            readings[word].add(both.removesuffix(ending).strip())
        elif not _DIGIT.search(following):
            readings[following].add(both.split()[-1])
    return {word: sorted(found) for word, found in readings.items()}


def _readings_of_latin(word: str) -> list[str]:
    as_word = _MAYBE_A_WORD.sub(lambda found: found[0].lower(), word)
    return [as_word, _MAYBE_LETTERS.sub(lambda found: found[0].upper(), word)]


def pronounce_words(words: Sequence[str], texts: Iterable[str]) -> Lexicon:
    """`texts` are the transcripts that they stand in. A word that cannot be said is left out."""
    student, numbers = shipped_student(Language.KOREAN), _readings_of_numbers(texts)
    lexicon: Lexicon = {}
    for start in range(0, len(words), _WORDS_AT_ONCE):
        readings = [
            (word, reading)
            for word in words[start : start + _WORDS_AT_ONCE]
            for reading in dict.fromkeys([word, *numbers.get(word, ()), *_readings_of_latin(word)])
        ]
        lines = [reading for _, reading in readings]
        spoken = korean_lines(lines, student, Notation.PHONES, with_variants=True)
        for (word, _), prons in zip(readings, spoken, strict=True):
            if not prons.unknown and all(prons.pronunciations):
                every = dict.fromkeys([*lexicon.get(word, ()), *prons.pronunciations])
                lexicon[word] = list(every)[:MAX_VARIANTS]
    return lexicon
