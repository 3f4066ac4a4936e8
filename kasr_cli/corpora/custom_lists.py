"""A user's own corpus as lists: each row's audio, times and split."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from kasr_cli.corpora.listings import UNNAMED, ListRow, read_listing
from kasr_cli.corpora.paths import PathFinder, as_id, ids_of, listed_path
from kasr_cli.corpora.splitting import split_named, splits_of_folders
from kasr_cli.corpora.utterance import Placed, Skipped, Utterance
from kasr_cli.text.normalize import plain_forms
from kasr_cli.text.subtitles import clock_seconds
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.sheets import is_in_milliseconds, plain_name

# Names of times that kasr does not read, since their unit or their meaning is in doubt.
_TIME_NAME = re.compile(
    r"(?:t|time|seg|segment|utt|speech|audio|clip|frame|sample)?"
    r"(?:start|begin|beg|onset|offset|end|stop|finish)"
    r"(?:t|time|timestamp|at|s|ms|cs|us|secs?|min|frames?|samples?|pos|idx|index|point)*"
    r"|from|to|in|out|st|et|[tx](?:0|1|2|min|max)|.*(?:시작|종료|끝).*"
)
_SPLIT_COLUMNS = {"subset", "set", "dataset", "partition", "part", "usage", "구분", "용도", "분할"}
_FLAGS = {"0", "1", "true", "false", "yes", "no", "y", "n", "o", "x"}


def _as_seconds(written: str) -> float | None:
    if (clock := clock_seconds(written)) is not None:
        return clock
    try:
        return seconds if 0 <= (seconds := float(written)) < math.inf else None
    except ValueError:
        return None


def _seconds(row: ListRow, role: str) -> float | None:
    if not (written := plain_forms(row.cells.get(role, ""))):
        return None
    if (seconds := _as_seconds(written)) is None:
        raise UserError(f"{row.place}: the {role} should be seconds, such as 1.25, not {written}.")
    return seconds / 1000 if is_in_milliseconds(row.names[role]) and ":" not in written else seconds


def _span(row: ListRow) -> tuple[float | None, float | None]:
    """A duration alone only describes the file."""
    start, end = _seconds(row, "start"), _seconds(row, "end")
    if start is not None and end is None and (duration := _seconds(row, "duration")):
        end = start + duration
    if end is not None and end < (start or 0):
        raise UserError(f"{row.place}: the end comes before the start.")
    return start, end


def _unread_columns(rows: Sequence[ListRow]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for row in rows:
        for name, value in row.unread.items():
            if value:
                values[name].add(value)
    return values


def _check_no_times_are_unread(path: Path, rows: Sequence[ListRow]) -> None:
    if any(row.cells.keys() >= {"start", "end"} for row in rows):
        return
    numbers = {
        name: values
        for name, values in _unread_columns(rows).items()
        if all(_as_seconds(value) is not None for value in values)
    }
    times = [name for name in numbers if _TIME_NAME.fullmatch(plain_name(name))]
    fractions = [name for name, values in numbers.items() if not all(map(str.isdecimal, values))]
    if rows and "start" in rows[0].cells and "duration" not in rows[0].cells:
        times = times or fractions
    elif len(fractions) > 1 and all(name.startswith(UNNAMED) for name in fractions):
        times = fractions
    if times:
        raise UserError(
            f"{path}: kasr does not read {' and '.join(times)}, which may be times in the audio. "
            "If so, name the columns start and end, and give seconds. If not, rename them."
        )


def _split_column(path: Path, rows: Sequence[ListRow]) -> str | None:
    """Whatever its name, one that holds the names of splits."""
    found = []
    for name, values in _unread_columns(rows).items():
        if split_named(name) and {value.lower() for value in values} <= _FLAGS:
            raise UserError(f"{path}: replace {name} by a column split, with train, dev or test.")
        # Not paths or sentences, which may hold such a word too.
        is_few = len(values) < 20 and not any(re.search(r"[/\\]|\s\S+\s", x) for x in values)
        named = set(map(split_named, values)) if is_few else set()
        if named & {"dev", "test"} and ("train" in named or plain_name(name) in _SPLIT_COLUMNS):
            found.append(name)
    if len(found) > 1:
        raise UserError(f"{path}: {' and '.join(found)} could each be the split. Name one split.")
    if found:
        log.info("%s: the column %s gives the splits.", path, found[0])
    return found[0] if found else None


def _splits(path: Path, rows: Sequence[ListRow], own: str | None) -> Iterator[str]:
    """By a column, or else by the list's own name, or else by the audio's folders."""
    has_column = any("split" in row.cells for row in rows)
    column = None if has_column or own else _split_column(path, rows)
    if not (has_column or column or own):
        folders = [listed_path(row.cells["audio"]).parent.parts for row in rows]
        named = splits_of_folders(folders)
        yield from named if "train" in named else ["train"] * len(rows)
        return
    for row in rows:
        if not (written := row.unread.get(column, "") if column else row.cells.get("split", "")):
            yield own or "train"
        elif split := split_named(written):
            yield split
        else:
            raise UserError(
                f"{row.place}: the {column or 'split'} should be train, dev or test, not {written}."
            )


def _check_shared_files_have_times(rows: Sequence[tuple[ListRow, Path | None]]) -> None:
    by_file = defaultdict(list)
    for row, audio in rows:
        if audio:
            by_file[audio].append(row)
    for audio, own in by_file.items():
        if len(own) > 1 and len(endless := [row for row in own if _span(row)[1] is None]) > 1:
            unread = ", ".join(dict.fromkeys(name for row in endless for name in row.unread))
            raise UserError(
                f"{endless[1].place}: the list has the recording {audio.stem} {len(endless)} times "
                f"without an end: {audio}. Keep one row for a file, or give each its "
                "seconds in columns named start and end."
                + (f" kasr does not read these columns: {unread}." if unread else "")
            )


def _audio_of(rows: Sequence[ListRow], root: Path) -> list[Path | None]:
    def find(finder: PathFinder) -> list[Path | None]:
        return [finder.find(x, row.place) if (x := row.cells["audio"]) else None for row in rows]

    found = find(PathFinder(root, Path.cwd()))
    if any(path and path.is_file() for path in found):
        return found
    # KSS and Common Voice keep the audio in one folder beside the list.
    return find(PathFinder(root, *sorted(x for x in root.glob("[!.]*") if x.is_dir())))


def read_lists(
    root: Path, lists: Mapping[Path, str | None], columns: Mapping[str, str]
) -> Iterator[Placed]:
    """Each list comes with the split that its name gives, if any."""
    found: list[tuple[str, ListRow, Path | None]] = []
    for path, own in lists.items():
        rows = list(read_listing(path, columns))
        _check_no_times_are_unread(path, rows)
        found += zip(_splits(path, rows, own), rows, _audio_of(rows, path.parent), strict=True)
    _check_shared_files_have_times([(row, audio) for _, row, audio in found])
    names = iter(ids_of((audio for *_, audio in found if audio), root))
    for split, row, audio in found:
        cells = row.cells
        own, speaker = as_id(cells.get("id", "")), as_id(cells.get("speaker", "")) or None
        if not audio:
            name = own or as_id(row.place.removeprefix(f"{root}/"))
            yield (
                split,
                Skipped(name, row.place, "the row names no audio", cells["text"] or None, speaker),
            )
            continue
        recording, (start, end) = next(names), _span(row)
        name = own or (recording if start is None else f"{recording}-{round(1000 * start):08}")
        yield split, Utterance(name, audio, cells["text"], speaker, recording, start or 0, end)
