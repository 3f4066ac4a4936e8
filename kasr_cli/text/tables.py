"""Kaldi's tables: one `id value` a line."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from kasr_cli.errors import UserError
from kasr_cli.files import numbered_lines, write_text


class Entry(NamedTuple):
    value: str
    line: int


def read_table(path: Path) -> dict[str, Entry]:
    """Entries by id, in the file's order. A line with an id alone has an empty value."""
    table: dict[str, Entry] = {}
    for number, line in numbered_lines(path):
        key, *value = line.split(maxsplit=1)
        key = unicodedata.normalize("NFC", key)
        if key in table:
            raise UserError(
                f"{path}:{number}: the id {key} is also on line {table[key].line}. "
                "Each line must begin with an id of its own."
            )
        table[key] = Entry("".join(value), number)
    return table


def write_table(path: Path, entries: Iterable[tuple[str, str]]) -> None:
    write_text(path, "".join(f"{key} {value}".rstrip() + "\n" for key, value in entries))
