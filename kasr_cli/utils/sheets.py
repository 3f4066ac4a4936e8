"""Tables with a header, as spreadsheets save them; and CSV that a spreadsheet leaves as text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from kasr_cli.utils.errors import UserError

Record = tuple[int, dict[str, str]]
"""A row's line number, and its cells by their column's role."""

SEPARATORS = "\t,;|"
HEADER_WITHIN = 20  # lines, for titles and notes above it
_NAMES = {
    "id": "uttid utt utterance utteranceid key 아이디",
    "audio": "path file filename filepath wav audiopath audiofile audiofilepath wavpath wavfile "
    "wavfilename 파일 파일명 파일이름 파일경로 경로 음성 음성파일 오디오",
    "text": "transcript transcription sentence reference ref hypothesis hyp "
    "텍스트 전사 문장 내용 대본 발화 document",
    "speaker": "speakerid spk spkid clientid 화자 화자id",
    "split": "",
    "start": "offset starttime begin begintime tstart onset 시작 시작시간 시작시각 시작지점",
    "end": "endtime stop stoptime tend finish 끝 끝시간 끝시각 끝지점 종료 종료시간 종료시각",
    "duration": "dur length 길이",
    "word": "headword spelling 단어 낱말 표제어",
    "pronunciation": "pron phones phonemes 발음",
}
TIME_ROLES = ("start", "end", "duration")
_MILLISECONDS = "(?:in)?(?:ms|msecs?|millis|milliseconds?|밀리초)$"
_TIME_UNIT = re.compile(f"{_MILLISECONDS}|(?:in)?(?:s|secs?|seconds?|초)$")
_HANGUL = re.compile("[가-힣\u1100-\u11ff]")
# A path, or a word that is not Hangul alone: u1, 녹음_01, wav/말 1.wav.
_KEY = re.compile(r"[^\t]*\.[A-Za-z]\w{1,3}|[!-~]+|\S*(?:_\S*|\d)")
_FORMULA_OR_NUMBER = re.compile(
    r"[=+\-@\t\r].*|\s*[=+\-@].*|[$₩€£¥(]?[.\d][\d\s.,:/%eE+\-)]*", re.S
)


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def is_in_milliseconds(column: str) -> bool:
    return bool(re.search(_MILLISECONDS, plain_name(column)))


def find_columns(
    header: Sequence[str], roles: Iterable[str], chosen: Mapping[str, str]
) -> dict[str, list[int]]:
    """The columns that may have each role: by the user's name for it, its own, or a usual one."""
    plain, found = list(map(plain_name, header)), {}
    for role in roles:
        names = [_TIME_UNIT.sub("", name) for name in plain] if role in TIME_ROLES else plain
        ways = [[plain_name(chosen[role])]] if role in chosen else [[role], _NAMES[role].split()]
        for way in ways:
            if columns := [at for at, name in enumerate(names) if name in way]:
                found[role] = columns
                break
    return found


def only_columns(found: dict[str, list[int]], header: Sequence[str], place: str) -> dict[str, int]:
    for role, columns in found.items():
        if len(columns) > 1:
            names = " and ".join(header[at].strip() for at in columns)
            raise UserError(f"{place}: {names} could each be the {role}. Name one of them {role}.")
    return {role: columns[0] for role, columns in found.items()}


def cells_of(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


class Header(NamedTuple):
    names: list[str]
    columns: dict[str, int]
    """By role."""
    separator: str
    line: int


def find_header(
    path: Path,
    lines: Sequence[str],
    required: Sequence[str],
    optional: Sequence[str] = (),
    chosen: Mapping[str, str] | None = None,
) -> Header | None:
    """The first line that names the required columns."""
    filled = ((at, line) for at, line in enumerate(lines) if line.strip(f"{SEPARATORS} "))
    for at, line in islice(filled, HEADER_WITHIN):
        for separator in sorted(SEPARATORS, key=lambda one: -line.count(one)):
            names = cells_of(line, separator)
            found = find_columns(names, [*required, *optional], chosen or {})
            if found.keys() >= set(required):
                return Header(
                    names, only_columns(found, names, f"{path}:{at + 1}"), separator, at + 1
                )
    return None


def read_sheet(path: Path, lines: Sequence[str], roles: Sequence[str]) -> Iterator[Record] | None:
    """The rows below a header with these columns; None if the file has no such header."""
    if not (header := find_header(path, lines, roles)):
        return None
    return rows_of(path, lines, header.separator, header.columns, header.names, header.line)


def separator_after_keys(lines: Sequence[str], separators: str = SEPARATORS) -> str | None:
    """For a list without a header: what follows the id or path that its lines begin with."""
    sample = list(islice(filter(str.strip, lines), HEADER_WITHIN))
    if not (sample and (first := re.search(f"[{separators}]", sample[0]))):
        return None
    keys = [(cells_of(line, first[0]) or [""])[0].strip() for line in sample]
    return first[0] if all(map(is_key, filter(None, keys))) else None


def text_column(rows: Sequence[Sequence[str]]) -> int:
    """Without a header: the first after the key that has about as much Korean as any other."""
    columns = list(zip_longest(*rows[:1000], fillvalue=""))[1:]
    sizes = [sum(len(cell) for cell in set(column) if _HANGUL.search(cell)) for column in columns]
    return next((at for at, size in enumerate(sizes, start=1) if 2 * size >= max(sizes)), 1)


def is_key(cell: str) -> bool:
    return bool(_KEY.fullmatch(cell.strip()))


def has_hangul(text: str) -> bool:
    return bool(_HANGUL.search(text))


def rows_of(
    path: Path,
    lines: Sequence[str],
    separator: str,
    columns: Mapping[str, int],
    header: Sequence[str],
    first: int = 0,
) -> Iterator[Record]:
    """From the line at index `first` on."""
    source = (f"{line}\n" for line in islice(lines, first, None))
    reader, number = csv.reader(source, delimiter=separator, skipinitialspace=True), first + 1
    width = max(at for at, name in enumerate(header, start=1) if name.strip())
    try:
        for cells in reader:
            # A cell may have several lines, but one with a separator in them has swallowed rows.
            if any(separator in cell.partition("\n")[2] for cell in cells):
                raise csv.Error
            if any(map(str.strip, cells[width:])):
                raise UserError(
                    f"{path}:{number}: this row has more than {width} cells. "
                    f"Put a text that holds {separator!r} in double quotes, "
                    "or name every column in a header."
                )
            if any(map(str.strip, cells)) and cells != header:
                cells += [""] * (width - len(cells))
                yield number, {role: cells[at].strip() for role, at in columns.items()}
            number = first + reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{path}:{number}: a double quote opens here, and its cell runs on over later rows. "
            "Close it or remove it, and keep each row on one line."
        ) from None


def check_is_no_header(path: Path, lines: Sequence[str], roles: Sequence[str]) -> None:
    """A header that was not understood must not pass for a row."""
    first = next((line for line in lines if line.strip()), "")
    if path.suffix.lower() in (".csv", ".tsv"):
        cells = max((cells_of(first, separator) for separator in SEPARATORS), key=len)
        if len(cells) > 1 and find_columns(cells, [*roles, "speaker"], {}):
            raise UserError(f"{path}: its header should name the columns {' and '.join(roles)}.")


def read_pairs(path: Path, lines: Sequence[str], roles: tuple[str, str]) -> Iterator[Record] | None:
    """Two columns: by a header, or as all that a .csv file without one has."""
    if (records := read_sheet(path, lines, roles)) is not None:
        return records
    if roles[0] == "id" and (records := read_sheet(path, lines, ["audio", roles[1]])) is not None:
        return ((number, cells | {"id": cells["audio"]}) for number, cells in records)
    check_is_no_header(path, lines, roles)
    first = re.search(f"[{SEPARATORS}]", "\n".join(lines[:HEADER_WITHIN]))
    if path.suffix.lower() != ".csv" or not first:
        return None
    return rows_of(path, lines, first[0], {roles[0]: 0, roles[1]: 1}, roles)


def _as_text(cell: object) -> object:
    is_misread = isinstance(cell, str) and _FORMULA_OR_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_misread else cell


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A text that would pass for a formula, a number or a date gets an apostrophe before it.

    Without the byte-order mark, Excel would not take the file for UTF-8.
    """
    output = io.StringIO()
    csv.writer(output).writerows(map(_as_text, row) for row in (header, *rows))
    return f"\ufeff{output.getvalue()}"
