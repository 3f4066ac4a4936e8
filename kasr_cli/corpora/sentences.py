"""The sentences of any text that a user has, without its ids, paths, times and marks."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from kasr_cli.corpora.manifest import is_manifest, read_manifest, transcripts
from kasr_cli.errors import UserError
from kasr_cli.files import filled_lines, read_lines
from kasr_cli.text import sheets
from kasr_cli.text.marks import Side, UnbalancedBrackets, without_marks
from kasr_cli.text.subtitles import cue_texts
from kasr_cli.text.tables import is_ksponspeech_script

# u1, spk_001, 녹음01, 0007 or a.wav, but not 3시에 or KTX.
_ID = re.compile(r"\S*(?:_\S*|\d|\.[a-z]\w{2,3})|[!-~]*\d[!-~]*")
_PROSE = re.compile(r"[A-Za-z]+[,;] |\d+,\d{3}")  # OK, 좋아 and 1,000원
_ID_AT_THE_END = re.compile(r"\s\([^\s()]*[\d_][^\s()]*\)$")  # as sclite has it


def read_sentences(path: Path, *, every_form: bool = False) -> Iterator[str]:
    """`every_form` is for sentences to leave out: it adds each other reading of a line."""
    for text in _texts(path, every_form):
        for side in Side if every_form else [Side.SPELLING]:
            try:
                yield without_marks(text, side)
            except UnbalancedBrackets:
                yield text


def _texts(path: Path, every_form: bool) -> Iterator[str]:
    if is_manifest(path) and not _is_json_list(path):
        return iter(transcripts(read_manifest(path, text_only=True), path).values())
    lines = read_lines(path)
    endings = {ending.lower() for ending in path.suffixes}
    if endings & {".json", ".jsonl", ".ndjson"}:
        return _json_texts(path, lines)
    if (cues := cue_texts(lines)) is not None:
        return cues
    if is_ksponspeech_script(lines):
        return (line.partition("::")[2] for line in lines)
    is_sheet = bool(endings & {".csv", ".tsv"})
    if (header := _header(path, lines, is_sheet)) is not None:
        records = sheets.rows_of(
            path, lines, header.separator, header.columns, header.names, header.line
        )
        return (cells["text"] for _, cells in records)
    sheets.check_is_no_header(path, lines, ["id", "text"])
    filled = [line for _, line in filled_lines(lines)]
    separator = sheets.separator_after_keys(filled)
    if separator and (is_sheet or separator in "\t|" or not _PROSE.match(filled[0])):
        return _cell_texts(filled, separator, every_form)
    return _line_texts(path, filled, every_form, is_sheet)


def _is_json_list(path: Path) -> bool:
    """As NeMo's, whose name ends as a cut manifest's does."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        first = json.loads(file.readline(1 << 20))
        return isinstance(first, dict) and "type" not in first
    return False


def _json_texts(path: Path, lines: Sequence[str]) -> Iterator[str]:
    filled = [line for _, line in filled_lines(lines)]
    try:
        is_array = bool(filled) and filled[0].startswith("[")
        entries = json.loads("\n".join(filled)) if is_array else map(json.loads, filled)
        for entry in entries:
            column = sheets.find_columns(list(entry), ["text"], {})["text"][0]
            yield str(list(entry.values())[column] or "")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UserError(f'{path} should list JSON objects that each have a "text".') from None


def _header(path: Path, lines: Sequence[str], is_sheet: bool) -> sheets.Header | None:
    if is_sheet:
        return sheets.find_header(path, lines, ["text"])
    # In plain text, a line of the one word 내용 is no header.
    headers = (sheets.find_header(path, lines, [key, "text"]) for key in ("id", "audio", "speaker"))
    return next(filter(None, headers), None)


def _cell_texts(lines: Sequence[str], separator: str, every_form: bool) -> Iterator[str]:
    rows = [sheets.cells_of(line, separator) for line in lines]
    at = sheets.text_column(rows)
    for row in rows:
        # A comma in a text that has no quotes makes more cells of it.
        more = [cell for cell in row[at + 1 :] if separator in ",;" and sheets.has_hangul(cell)]
        yield " ".join([*row[at : at + 1], *more])
        if every_form:
            yield from [" ".join(row), *filter(sheets.has_hangul, row[1:])]


def _line_texts(
    path: Path, lines: Sequence[str], every_form: bool, is_sheet: bool
) -> Iterator[str]:
    pairs = [[*line.split(maxsplit=1), ""][:2] for line in lines]
    firsts = {first for first, _ in pairs}
    is_kaldi = path.name == "text" or path.name.endswith(".trans.txt")
    has_ids = len(firsts) == len(pairs) and (
        (all(map(_ID.fullmatch, firsts)) and (len(lines) > 1 or not "".join(firsts).isdecimal()))
        or (is_kaldi and (path.with_name("wav.scp").exists() or all(map(str.isascii, firsts))))
    )
    ends_with_ids = all(map(_ID_AT_THE_END.search, lines))
    for line, (first, rest) in zip(lines, pairs, strict=True):
        yield rest if has_ids else _ID_AT_THE_END.sub("", line) if ends_with_ids else line
        if every_form:
            yield line
            if _ID.fullmatch(first) or (first.isascii() and rest[:1] > "~" and first.islower()):
                yield rest
            for separator in "\t|" + ",;" * is_sheet:
                if separator in line:
                    yield from [line.partition(separator)[2], *sheets.cells_of(line, separator)]
