"""Kaldi's tables: one `id value` a line."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from kasr_cli.errors import UserError
from kasr_cli.files import filled_lines, read_lines, write_text
from kasr_cli.text.sheets import read_pairs


class Entry(NamedTuple):
    value: str
    line: int


def _by_id(path: Path, rows: Iterable[tuple[int, str, str]]) -> dict[str, Entry]:
    table: dict[str, Entry] = {}
    for number, written, value in rows:
        if (key := unicodedata.normalize("NFC", written)) in table:
            raise UserError(
                f"{path}:{number}: the id {key} is also on line {table[key].line}. "
                "Each line must begin with an id of its own."
            )
        if not key:
            raise UserError(f"{path}:{number}: this row has no id. Give it one.")
        table[key] = Entry(value, number)
    return table


def _kaldi_rows(lines: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    for number, line in filled_lines(lines):
        key, *value = line.split(maxsplit=1)
        yield number, key, "".join(value)


def read_table(path: Path) -> dict[str, Entry]:
    """Entries by id, in the file's order. A line with an id alone has an empty value."""
    return _by_id(path, _kaldi_rows(read_lines(path)))


def read_transcripts(path: Path) -> dict[str, Entry]:
    """Kaldi text, or a spreadsheet's columns of ids and texts."""
    lines = read_lines(path)
    if (records := read_pairs(path, lines, ("id", "text"))) is None:
        return _by_id(path, _kaldi_rows(lines))
    return _by_id(path, ((number, cells["id"], cells["text"]) for number, cells in records))


def write_table(path: Path, entries: Iterable[tuple[str, str]]) -> None:
    write_text(path, "".join(f"{key} {value}".rstrip() + "\n" for key, value in entries))
