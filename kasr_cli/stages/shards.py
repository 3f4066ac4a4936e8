"""From one manifest to another, a shard of cuts at a time. Finished shards outlive a kill."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path

from kasr_cli.corpora.utterance import Skipped, check_share, listing, summary
from kasr_cli.manifests.manifest import (
    CutRecord,
    Fields,
    as_line,
    check_manifest_name,
    files_of_cuts,
    read_manifest,
    write_lines,
)
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import atomic_file, remove, write_text
from kasr_cli.utils.outputs import Outputs, Record, check_not_input
from kasr_cli.utils.parallel import map_shards
from kasr_cli.utils.stamps import Stamp, stores_of

ShardWork = Callable[[int, Sequence[CutRecord]], tuple[list[Fields], list[Skipped]]]


def skipped_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.skipped.txt")


def manifest_outputs(
    command: str,
    out: Path,
    rows: Sequence[CutRecord],
    inputs: Sequence[Path],
    overwrite: bool | None,
) -> Outputs:
    return Outputs(
        command,
        [out],
        inputs=chain(inputs, files_of_cuts(rows)),
        overwrite=overwrite,
        is_ours=lambda _: stores_of(out).is_dir(),
        optional=[skipped_file(out)],
    )


def _do_once(work: ShardWork, parts: Path, shard: int, rows: Sequence[CutRecord]) -> list[Path]:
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
    rows: Sequence[CutRecord],
    stamp: Stamp,
    record: Record,
    *,
    title: str,
    jobs: int | None,
    max_skipped: float,
) -> bool:
    """False if the manifest was up to date."""
    out = stamp.outputs.main
    with stamp.making(record) as draft:
        if not draft:  # It is up to date.
            return False
        import_module("lhotse")  # Once, before the workers fork.
        stamp.parts.mkdir(parents=True, exist_ok=True)
        with map_shards(partial(_do_once, work, stamp.parts), rows, jobs=jobs, title=title) as made:
            parts = list(made)
        skipped = [one for part in parts for one in _skipped_in(part)]
        hint = "Fix the files, and run stage 1 (kasr prepare) again."
        check_share(skipped, len(rows), max_skipped, hint)
        write_lines(draft / out.name, (part.read_bytes().partition(b"\n")[2] for part in parts))
        remove(stamp.parts)
        if skipped:
            write_text(draft / skipped_file(out).name, listing(skipped))
    if skipped:
        log.warning("Skipped %s The list is in %s.", summary(skipped), skipped_file(out))
    return True


def read_cuts_for(out: Path, cuts: Path, if_missing: str) -> list[CutRecord]:
    """The input of a stage that writes the manifest `out`, which must not take it away."""
    check_manifest_name(out)
    check_not_input([out], [cuts])
    rows = read_manifest(cuts, if_missing)
    stores = json.dumps(f"{stores_of(out)}/")[:-1].encode()
    if any(stores in row.line for row in rows):
        raise UserError(f"{cuts} was made from {out}, and needs its data. Name another output.")
    return rows
