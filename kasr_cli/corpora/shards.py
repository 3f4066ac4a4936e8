"""Stages 2 and 3 work a shard of cuts at a time. After a kill, the finished shards stay done."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from functools import partial
from itertools import chain
from pathlib import Path

from kasr_cli.console import log
from kasr_cli.corpora.layout import Fields
from kasr_cli.corpora.manifest import Row, as_line, files_of_cuts, write_lines
from kasr_cli.corpora.skips import check_share, listing, summary
from kasr_cli.corpora.utterance import Skipped
from kasr_cli.files import atomic_file, remove, write_text
from kasr_cli.outputs import Outputs, Record
from kasr_cli.parallel import map_shards
from kasr_cli.stamps import Stamp, stores_of

ShardWork = Callable[[int, Sequence[Row]], tuple[list[Fields], list[Skipped]]]


def skipped_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.skipped.txt")


def manifest_outputs(
    command: str, out: Path, rows: Sequence[Row], inputs: Sequence[Path], overwrite: bool | None
) -> Outputs:
    return Outputs(
        command,
        [out],
        inputs=chain(inputs, files_of_cuts(rows)),
        overwrite=overwrite,
        recognize=lambda _: stores_of(out).is_dir(),
        optional=[skipped_file(out)],
    )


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
    stamp: Stamp,
    record: Record,
    *,
    title: str,
    jobs: int | None,
    most_skipped: float,
) -> bool:
    """False if the manifest was up to date."""
    out = stamp.outputs.main
    with stamp.making(record) as draft:
        if not draft:
            return False
        stamp.parts.mkdir(parents=True, exist_ok=True)
        with map_shards(partial(_do_once, work, stamp.parts), rows, jobs=jobs, title=title) as made:
            parts = list(made)
        skipped = [one for part in parts for one in _skipped_in(part)]
        mend = "Mend the files, and run stage 1 (kasr prepare) again."
        check_share(skipped, len(rows), most_skipped, mend)
        write_lines(draft / out.name, (part.read_bytes().partition(b"\n")[2] for part in parts))
        remove(stamp.parts)
        if skipped:
            write_text(draft / skipped_file(out).name, listing(skipped))
    if skipped:
        log.warning("Skipped %s The list is in %s.", summary(skipped), skipped_file(out))
    return True
