"""Word-to-phones tables, such as CMUDict and Kaldi's `lexicon.txt`."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import filled_lines, read_lines
from kasr_cli.utils.sheets import read_pairs

Pronunciation = tuple[str, ...]
Table = dict[str, list[Pronunciation]]

_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT = re.compile(r"^(?:;;;|#).*|\s#(?:\s.*|$)")
_QUOTED = re.compile(r'^"([^"]+)"$')  # by a spreadsheet
_PROBABILITY = re.compile(r"\d\.\d+")
_HANGUL = re.compile("[가-힣]")
# Korean dictionaries write [검ː녈/거ː멸].
_DICTIONARY_MARKS = str.maketrans("/,", "||", "[]ː:")


def _parse(line: str, place: str) -> tuple[str, list[Pronunciation]]:
    has_tab = "\t" in line
    word, *fields = re.split(r"\s*\t\s*", line) if has_tab else line.split(maxsplit=1)
    word, *fields = (_QUOTED.sub(r"\1", field) for field in (word, *fields))
    if len(fields) > 1:
        raise UserError(
            f"{place}: a line has two columns, a word and its pronunciation, and this has more. "
            "Put | between two pronunciations."
        )
    in_hangul = _HANGUL.search(text := "".join(fields))
    text = text.translate(_DICTIONARY_MARKS) if in_hangul else text
    prons = [tuple(variant.split()) for variant in text.split("|")]
    if not all(prons):
        raise UserError(f"{place}: {word} lacks a pronunciation. Put a tab or a space before it.")
    if in_hangul and not has_tab and max(map(len, prons)) > 1:
        raise UserError(
            f"{place}: it is unclear where the word ends. Put a tab after it, "
            "and | between two pronunciations."
        )
    if _PROBABILITY.fullmatch(prons[0][0]):
        raise UserError(f"{place}: {prons[0][0]} is no phone. Remove the probabilities.")
    return _VARIANT_NUMBER.sub("", word), prons


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """A spreadsheet's rows become lines with a tab."""
    lines = read_lines(path)
    if (records := read_pairs(path, lines, ("word", "pronunciation"))) is None:
        return filled_lines(lines)
    return ((number, f"{row['word']}\t{row['pronunciation']}") for number, row in records)


def table_rows(path: Path) -> Iterator[tuple[str, str, Pronunciation]]:
    """The place in the file, the word and one pronunciation."""
    is_empty = True
    for number, line in _lines(path):
        if line := _COMMENT.sub("", unicodedata.normalize("NFC", line)).strip():
            place, is_empty = f"{path}:{number}", False
            word, prons = _parse(line, place)
            yield from ((place, word, phones) for phones in prons)
    if is_empty:
        raise UserError(f"{path} holds no word. A line is a word, a tab and its pronunciation.")


def read_table(path: Path) -> Table:
    """Each word, in lower case, with its pronunciations."""
    table: Table = {}
    for _, word, phones in table_rows(path):
        if phones not in (known := table.setdefault(word.lower(), [])):
            known.append(phones)
    # A digit may be a phone, as in X-SAMPA, but not the first of every word.
    if all(prons[0][0].isdigit() for prons in table.values()):
        raise UserError(f"{path} has a number after each word. Remove the probabilities.")
    return table


def format_table(table: Mapping[str, Sequence[Pronunciation]]) -> str:
    return "".join(f"{word}\t{' '.join(one)}\n" for word, prons in table.items() for one in prons)
