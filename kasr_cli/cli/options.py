"""Arguments and options that several commands take."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kasr_cli.corpora.manifest import (
    Row,
    check_manifest_name,
    is_manifest,
    read_manifest,
    transcripts,
)
from kasr_cli.errors import UserError
from kasr_cli.files import check_output_file, filled_lines, read_lines
from kasr_cli.stamps import stores_of
from kasr_cli.text.sheets import check_is_no_header, read_sheet

Cuts = Annotated[Path, Argument(metavar="CUTS", help="A lhotse cut manifest.")]
OutCuts = Annotated[Path, Argument(metavar="OUT_CUTS", help="The manifest to write: *.jsonl.gz.")]
Model = Annotated[
    Path, Argument(metavar="MODEL", help="A model or export folder, such as EXP/model.")
]
Recordings = Annotated[list[Path], Argument(metavar="AUDIO...", help="Audio or video files.")]
Threads = Annotated[
    int | None,
    Option(min=1, max=256, metavar="N", help="CPU threads.  [default: all; for an export, 1]"),
]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", min=1, help="Processes.  [default: one a core]")
]
MaxSkipped = Annotated[
    float, Option(min=0, max=100, metavar="PERCENT", help="Fail if more cannot be used.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a config key, such as training.epochs=10."),
]


def chunk_option(meaning: str) -> Any:
    return Option(min=1, max=2000, metavar="MS", help=meaning)


def plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def print_facts(facts: dict[str, Any], as_json: bool) -> None:
    from kasr_cli.settings import flatten

    if as_json:
        print(json.dumps(facts, indent=2, ensure_ascii=False))
        return
    flat = flatten(facts)
    width = max(map(len, flat))
    print(*(f"{key:{width}}  {plain(value)}" for key, value in flat.items()), sep="\n")


def check_not_input(output: Path, *inputs: Path) -> None:
    if output.resolve() in [path.resolve() for path in inputs]:
        raise UserError(f"{output} is an input too, and would be lost. Name another output.")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Those that are given must be files, and no two the same."""
    written, read = list(filter(None, outputs)), list(filter(None, inputs))
    for at, output in enumerate(written):
        check_output_file(output)
        check_not_input(output, *read)
        if output.resolve() in [other.resolve() for other in written[:at]]:
            raise UserError(f"{output} is named for two outputs. Give each its own file.")


def read_cuts_for(out: Path, cuts: Path, if_missing: str) -> list[Row]:
    """The input of a stage that writes the manifest `out`, which must not take it away."""
    check_manifest_name(out)
    check_not_input(out, cuts)
    rows = read_manifest(cuts, if_missing)
    stores = json.dumps(f"{stores_of(out)}/")[:-1].encode()
    if any(stores in row.line for row in rows):
        raise UserError(f"{cuts} was made from {out}, and needs its data. Name another output.")
    return rows


def lines_of(paths: Iterable[Path]) -> Iterator[str]:
    """The transcripts of manifests, a spreadsheet's column of texts, and other files' lines."""
    for path in paths:
        if is_manifest(path):
            yield from transcripts(read_manifest(path), path).values()
            continue
        lines = read_lines(path)
        is_sheet = {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}
        if is_sheet and (records := read_sheet(path, lines, ["text"])) is not None:
            yield from (cells["text"] for _, cells in records)
        else:
            check_is_no_header(path, lines, ["id", "text"])
            yield from (line for _, line in filled_lines(lines))
