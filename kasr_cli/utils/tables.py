"""Kaldi's tables: one `id value` a line."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import filled_lines, read_lines, write_text
from kasr_cli.utils.sheets import read_pairs, rows_of, separator_after_keys


class Entry(NamedTuple):
    value: str
    line: int


def _by_id(path: Path, rows: Iterable[tuple[int, str, str]]) -> dict[str, Entry]:
    table: dict[str, Entry] = {}
    for number, written, value in rows:
        if (key := unicodedata.normalize("NFC", written)) in table:
            raise UserError(
                f"{path}:{number}: the id {key} is also on line {table[key].line}. "
                "Each line must begin with an id of its own. "
                "kasr score takes lines without ids with --no-ids."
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


def _checked(path: Path, table: dict[str, Entry]) -> dict[str, Entry]:
    for entry in table.values():
        if "\t" in entry.value:
            raise UserError(
                f"{path}:{entry.line}: this line has a third column, after a tab. Remove it, "
                "or add a header that names the columns id and text."
            )
    return table


def read_kaldi_text(path: Path) -> dict[str, Entry]:
    return _checked(path, read_table(path))


def read_transcripts(path: Path) -> dict[str, Entry]:
    """Kaldi text, KsponSpeech's `path :: text`, or a spreadsheet's columns of ids and texts."""
    lines = read_lines(path)
    if is_ksponspeech_script(lines):
        parts = ((number, *line.partition("::")) for number, line in filled_lines(lines))
        stems = ((n, PureWindowsPath(name.strip()).stem, text) for n, name, _, text in parts)
        return _by_id(path, stems)
    records = read_pairs(path, lines, ("id", "text"))
    # An id may hold such a mark too, but seldom right before Hangul.
    is_list = records is None and any(re.match(r'\S+[,;|] ?"?[가-힣]', line) for line in lines[:20])
    if is_list and (separator := separator_after_keys(lines, ",;|")):
        records = rows_of(path, lines, separator, {"id": 0, "text": 1}, ("id", "text"))
    if records is None:
        return _checked(path, _by_id(path, _kaldi_rows(lines)))
    return _by_id(path, ((number, cells["id"], cells["text"]) for number, cells in records))


def is_ksponspeech_script(lines: Sequence[str]) -> bool:
    return bool(re.match(r"\S+\.(?:pcm|wav) *::", next(filled_lines(lines), (0, ""))[1]))


def write_table(path: Path, entries: Iterable[tuple[str, str]]) -> None:
    write_text(path, "".join(f"{key} {value}".rstrip() + "\n" for key, value in entries))
