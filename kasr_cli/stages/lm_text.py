"""The sentences of any text that a user has, without its ids, paths, times and marks."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, takewhile
from pathlib import Path

from kasr_cli.audio.loading import AUDIO_ENDINGS
from kasr_cli.manifests.manifest import is_manifest, read_manifest, transcripts
from kasr_cli.text.marks import Side, UnbalancedBrackets, without_marks
from kasr_cli.text.subtitles import read_cues
from kasr_cli.utils import sheets
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import filled_lines, read_lines
from kasr_cli.utils.tables import is_ksponspeech_script

# u1, spk_001, 녹음01, 0007 or a.wav, but not 3시에 or KTX.
_ID = re.compile(r"\S*(?:_\S*|\d|\.[a-z]\w{2,3})|[!-~]*\d[!-~]*")
_SAMPLE = 100  # lines
_ACRONYM = re.compile(r"[A-Z]*\d{1,2}[A-Z]*")  # KBS1, 5G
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
    if (cues := read_cues(lines)) is not None:
        return (" ".join(cue.lines) for cue in cues)
    if is_ksponspeech_script(lines):
        return (line.partition("::")[2] for line in lines)
    is_sheet = bool(endings & {".csv", ".tsv"})
    if (header := _header(path, lines, is_sheet)) is not None:
        records = sheets.rows_of(
            path, lines, header.separator, header.columns, header.names, header.line
        )
        return (cells["text"] for _, cells in records)
    sheets.check_is_no_header(path, lines, ["id", "text"])
    filled = [line for _, line in filled_lines(lines) if line.strip(sheets.SEPARATORS)]
    found = _list_without_header(filled, is_sheet)
    texts = _cell_texts(*found) if found else _line_texts(path, filled)
    return chain(texts, _other_forms(filled, is_sheet)) if every_form else texts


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
    sample = [line for line in lines[:_SAMPLE] if line.strip()]
    fitting = (
        x for x in headers if x and 2 * sum(x.separator in line for line in sample) > len(sample)
    )
    return next(fitting, None)


def _list_without_header(
    lines: Sequence[str], is_sheet: bool
) -> tuple[list[list[str]], str] | None:
    """Its rows, with the id or path first, and their separator. Titles may precede them."""
    for separator in sheets.SEPARATORS:
        sample = [sheets.cells_of(line, separator) for line in lines[:_SAMPLE]]
        for at in (0, -1):
            is_row = [len(row) > 1 and sheets.is_key(row[at]) for row in sample]
            titles = is_row.index(True) if any(is_row) else len(sample)
            is_list = titles < sheets.HEADER_WITHIN and sum(is_row) > 0.7 * len(is_row[titles:]) > 0
            if is_list and not is_sheet:  # Then prose must not pass for one.
                row, is_prose = sample[titles], separator in ",;" and _PROSE.match(lines[titles])
                is_path = row[at].strip().lower().endswith(AUDIO_ENDINGS)
                is_list = is_path or not (at or is_prose or 2 * titles >= len(sample))
            if is_list:
                rows = (sheets.cells_of(line, separator) for line in lines[titles:])
                return [
                    [row[at], *row[:-1]] if at else row for row in rows if len(row) > 1
                ], separator
    return None


def _cell_texts(rows: Sequence[Sequence[str]], separator: str) -> Iterator[str]:
    at = sheets.text_column(rows)
    for row in rows:
        # A comma in a text that has no quotes makes more cells of it.
        more = [cell for cell in row[at + 1 :] if separator in ",;" and sheets.has_hangul(cell)]
        yield " ".join([*row[at : at + 1], *more])


def _begin_with_ids(path: Path, firsts: Sequence[str]) -> bool:
    is_kaldi = path.name == "text" or path.name.endswith(".trans.txt")
    if is_kaldi and (path.with_name("wav.scp").exists() or all(map(str.isascii, firsts))):
        return True
    if all(map(_ACRONYM.fullmatch, firsts)) and not "".join(firsts).isdecimal():
        return len(firsts) > 1 and len({first[0] for first in firsts}) == 1
    ids = [x for x in firsts if _ID.fullmatch(x)]
    is_most = 2 * len(ids) > len(firsts) and all(x.isascii() or _ID.fullmatch(x) for x in firsts)
    return is_most and (len(firsts) > 1 or not firsts[0].isdecimal())


def _line_texts(path: Path, lines: Sequence[str]) -> Iterator[str]:
    pairs = [[*line.split(maxsplit=1), ""][:2] for line in lines]
    if _begin_with_ids(path, [first for first, _ in pairs]):
        return (rest for _, rest in pairs)
    if all(map(_ID_AT_THE_END.search, lines)):
        return (_ID_AT_THE_END.sub("", line) for line in lines)
    return iter(lines)


def _other_forms(lines: Sequence[str], is_sheet: bool) -> Iterator[str]:
    """Whatever else in a line could be its sentence."""
    for line in lines:
        yield line
        words = line.split()
        fields = list(takewhile(lambda word: word.isascii() or _ID.fullmatch(word), words))
        if any(map(_ID.fullmatch, fields)):
            yield from (" ".join(words[at + 1 :]) for at in range(min(len(fields), 9)))
        for separator in "\t|" + ",;" * is_sheet:
            if separator in line:
                yield from [line.partition(separator)[2], *sheets.cells_of(line, separator)]
