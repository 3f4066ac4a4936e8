"""Stages 2 and 3 work a shard of cuts at a time. After a kill, the finished shards stay done."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from functools import partial
from pathlib import Path

from kasr_cli.console import log
from kasr_cli.corpora.layout import Fields
from kasr_cli.corpora.manifest import Row, as_line, write_lines
from kasr_cli.corpora.skips import check_share, listing, summary
from kasr_cli.corpora.utterance import Skipped
from kasr_cli.files import atomic_file, remove, write_text
from kasr_cli.parallel import map_shards
from kasr_cli.stamps import Stamp

ShardWork = Callable[[int, Sequence[Row]], tuple[list[Fields], list[Skipped]]]


def skipped_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.skipped.txt")


def _do_once(work: ShardWork, parts: Path, shard: int, rows: Sequence[Row]) -> list[Path]:
    """A part has a line of what was skipped, and then the cuts."""
    if not (part := parts / f"{shard:03}").exists():
        cuts, skipped = work(shard, rows)
        with atomic_file(part) as draft:
            draft.write_bytes(b"".join(map(as_line, [list(map(astuple, skipped)), *cuts])))
    return [part]


def _skipped_in(part: Path) -> Iterator[Skipped]:
    with part.open("rb") as file:
        yield from (Skipped(*fields) for fields in json.loads(file.readline()))


def make_in_shards(
    work: ShardWork,
    rows: Sequence[Row],
    out: Path,
    stamp: Stamp,
    *,
    title: str,
    jobs: int | None,
    most_skipped: float,
) -> None:
    with stamp.making():
        stamp.parts.mkdir(parents=True, exist_ok=True)
        with map_shards(partial(_do_once, work, stamp.parts), rows, jobs=jobs, title=title) as made:
            parts = list(made)
        skipped = [one for part in parts for one in _skipped_in(part)]
        mend = "Mend the files, and run stage 1 (kasr prepare) again."
        check_share(skipped, len(rows), most_skipped, mend)
        write_lines(out, (part.read_bytes().partition(b"\n")[2] for part in parts))
        remove(stamp.parts)
        remove(skipped_file(out))
        if skipped:
            write_text(skipped_file(out), listing(skipped))
            log.warning("Skipped %s The list is in %s.", summary(skipped), skipped_file(out))
