"""A user's list of audio files and their texts: CSV, TSV or JSON Lines."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kasr_cli.audio.loading import AUDIO_ENDINGS
from kasr_cli.utils import sheets
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import filled_lines, read_lines
from kasr_cli.utils.tables import is_ksponspeech_script

LIST_ENDINGS = (".csv", ".tsv", ".jsonl", ".ndjson")
UNNAMED = "column "  # and its number
_REQUIRED = ("audio", "text")
_OPTIONAL = ("id", "speaker", "split", *sheets.TIME_ROLES)


class ListRow(NamedTuple):
    place: str
    """Its file and line."""
    cells: dict[str, str]
    """By role."""
    names: Mapping[str, str]
    """Each role's column, as the list names it."""
    unread: dict[str, str]
    """The other cells, by their column's name."""


def _row(
    place: str, header: Sequence[str], columns: Mapping[str, int], cells: Sequence[str]
) -> ListRow:
    used = set(columns.values())
    others = {
        name.strip(): cells[at] for at, name in enumerate(header) if at not in used and name.strip()
    }
    return ListRow(
        place,
        {role: cells[at] for role, at in columns.items()},
        {role: header[at] for role, at in columns.items() if role in sheets.TIME_ROLES},
        others,
    )


def read_listing(path: Path, chosen: Mapping[str, str]) -> Iterator[ListRow]:
    """`chosen` has the user's own names for some of the columns."""
    if path.suffix.lower() in (".xlsx", ".xls"):
        raise UserError(f"{path} is a workbook. In Excel, save it as CSV UTF-8.")
    lines = read_lines(path)
    if next(filled_lines(lines), (0, ""))[1].startswith("{"):
        yield from _json_lines(path, lines, chosen)
        return
    if is_ksponspeech_script(lines):
        lines = [line.replace("::", "\t", 1) for line in lines]
    required = list(dict.fromkeys([*_REQUIRED, *chosen]))
    header = sheets.find_header(path, lines, required, _OPTIONAL, chosen)
    if not (header := header or (None if chosen else _columns_by_content(path, lines))):
        raise _no_columns(str(path), chosen)
    width = max(at for at, name in enumerate(header.names, start=1) if name.strip())
    every = {str(at): at for at in range(width)}
    for number, cells in sheets.rows_of(
        path, lines, header.separator, every, header.names, header.line
    ):
        yield _row(f"{path}:{number}", header.names[:width], header.columns, list(cells.values()))


def _columns_by_content(path: Path, lines: Sequence[str]) -> sheets.Header | None:
    """Without a header, the path and the text are the first two columns."""
    for separator in sheets.SEPARATORS:
        sample = [sheets.cells_of(line, separator) for line in lines[:1000]]
        # A title has one cell.
        filled = [at for at, row in enumerate(sample) if sum(map(bool, map(str.strip, row))) > 1]
        if not (rows := [sample[at] for at in filled]) or filled[0] >= sheets.HEADER_WITHIN:
            continue
        above = " ".join(lines[: filled[0]]).lower()
        first = 0 if any(ending in above for ending in AUDIO_ENDINGS) else filled[0]
        is_audio = [cell.strip().lower().endswith(AUDIO_ENDINGS) for cell in rows[0][:2]]
        if sorted(is_audio) != [False, True]:
            continue
        # After a comma, more Korean may as well be the rest of a text that lacks its quotes.
        ends = [row[2:] if len(set(map(len, rows))) > 1 else row[2:][-1:] for row in rows]
        runs_on = separator in ",;" and any(sheets.has_hangul("".join(end)) for end in ends)
        if runs_on or (is_audio[0] and sheets.text_column(rows) != 1):
            raise UserError(
                f"{path} has no header, and it is unclear which column has the text. Add a first "
                f"line that names them audio and text, and quote any text that holds {separator!r}."
            )
        names = [f"{UNNAMED}{at + 1}" for at in range(max(map(len, rows)))]
        columns = {"audio": is_audio.index(True), "text": is_audio.index(False)}
        return sheets.Header(names, columns, separator, first)
    return None


def _no_columns(place: str, chosen: Mapping[str, str]) -> UserError:
    names = [chosen.get(role, role) for role in dict.fromkeys([*_REQUIRED, *chosen])]
    return UserError(
        f"{place} has no columns named {' and '.join(names)}. Name them so, "
        "or give their names as --audio-column and --text-column."
    )


def _json_lines(path: Path, lines: Sequence[str], chosen: Mapping[str, str]) -> Iterator[ListRow]:
    @cache
    def columns_of(keys: tuple[str, ...]) -> dict[str, int]:
        found = sheets.find_columns(keys, _REQUIRED + _OPTIONAL, chosen)
        return sheets.only_columns(found, keys, str(path))

    for number, line in filled_lines(lines):
        try:
            keys, values = zip(*json.loads(line).items(), strict=True)
        except (ValueError, AttributeError, RecursionError):
            raise UserError(f"{path}:{number}: this line should be one JSON object.") from None
        if not (columns := columns_of(keys)).keys() >= {*_REQUIRED, *chosen}:
            raise _no_columns(f"{path}:{number}", chosen)
        if nested := [role for role, at in columns.items() if isinstance(values[at], dict | list)]:
            raise UserError(f"{path}:{number}: the {nested[0]} should be one string or number.")
        cells = ["" if value is None else str(value).strip() for value in values]
        yield _row(f"{path}:{number}", keys, columns, cells)
