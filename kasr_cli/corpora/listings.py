"""A user's list of audio files and their texts: CSV, TSV or JSON Lines."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from kasr_cli.corpora.places import CORPUS_AUDIO_ENDINGS
from kasr_cli.errors import UserError
from kasr_cli.files import filled_lines, read_lines
from kasr_cli.text.sheets import (
    SEPARATORS,
    Record,
    cells_of,
    find_columns,
    only_columns,
    read_sheet,
    rows_of,
)

LIST_ENDINGS = (".csv", ".tsv", ".jsonl", ".ndjson")
_REQUIRED = ("audio", "text")
_OPTIONAL = ("id", "speaker", "split", "start", "end", "duration")


def read_listing(path: Path, chosen: Mapping[str, str]) -> Iterator[Record]:
    """`chosen` has the user's own names for some of the columns."""
    if path.suffix.lower() in (".xlsx", ".xls"):
        raise UserError(f"{path} is a workbook. In Excel, save it as CSV UTF-8.")
    lines = read_lines(path)
    _, first = next(filled_lines(lines), (0, ""))
    if first.startswith("{"):
        return _json_lines(path, lines, chosen)
    required = list(dict.fromkeys([*_REQUIRED, *chosen]))
    if (records := read_sheet(path, lines, required, _OPTIONAL, chosen)) is not None:
        return records
    for separator in () if chosen else SEPARATORS:
        cells = cells_of(first, separator)
        is_audio = [cell.strip().lower().endswith(CORPUS_AUDIO_ENDINGS) for cell in cells]
        if sorted(is_audio) == [False, True]:
            columns = {"audio": is_audio.index(True), "text": is_audio.index(False)}
            return rows_of(path, lines, separator, columns, _REQUIRED)
    raise _no_columns(str(path), chosen)


def _no_columns(place: str, chosen: Mapping[str, str]) -> UserError:
    names = [chosen.get(role, role) for role in dict.fromkeys([*_REQUIRED, *chosen])]
    return UserError(
        f"{place} has no columns named {' and '.join(names)}. Name them so, "
        "or give their names as --audio-column and --text-column."
    )


def _json_lines(path: Path, lines: Sequence[str], chosen: Mapping[str, str]) -> Iterator[Record]:
    @cache
    def columns_of(keys: tuple[str, ...]) -> dict[str, int]:
        return only_columns(find_columns(keys, _REQUIRED + _OPTIONAL, chosen), keys, str(path))

    for number, line in filled_lines(lines):
        try:
            keys, values = zip(*json.loads(line).items(), strict=True)
        except (ValueError, AttributeError):
            raise UserError(f"{path}:{number}: this line should be one JSON object.") from None
        if not columns_of(keys).keys() >= {*_REQUIRED, *chosen}:
            raise _no_columns(f"{path}:{number}", chosen)
        cells = {role: values[at] for role, at in columns_of(keys).items()}
        if nested := [role for role, value in cells.items() if isinstance(value, dict | list)]:
            raise UserError(f"{path}:{number}: the {nested[0]} should be one string or number.")
        yield number, {role: "" if x is None else str(x).strip() for role, x in cells.items()}
