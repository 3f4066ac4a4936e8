"""Arguments and options that several commands take."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kasr_cli.corpora.manifest import (
    Row,
    check_manifest_name,
    read_manifest,
)
from kasr_cli.errors import UserError
from kasr_cli.outputs import check_not_input
from kasr_cli.stamps import stores_of

Cuts = Annotated[Path, Argument(metavar="CUTS", help="A lhotse cut manifest.")]
OutCuts = Annotated[Path, Argument(metavar="OUT_CUTS", help="The manifest to write: *.jsonl.gz.")]
Model = Annotated[
    Path, Argument(metavar="MODEL", help="A model or export folder, such as EXP/model.")
]
Recordings = Annotated[list[Path], Argument(metavar="AUDIO...", help="Audio or video files.")]
Threads = Annotated[
    int | None,
    Option(
        min=1, max=256, metavar="N", help="CPU threads.  [default: up to all; for an export, 1]"
    ),
]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", min=1, help="Processes.  [default: one a core]")
]
MaxSkipped = Annotated[
    float, Option(min=0, max=100, metavar="PERCENT", help="Fail if more cannot be used.")
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace an output file that kasr did not write.")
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


def read_cuts_for(out: Path, cuts: Path, if_missing: str) -> list[Row]:
    """The input of a stage that writes the manifest `out`, which must not take it away."""
    check_manifest_name(out)
    check_not_input([out], [cuts])
    rows = read_manifest(cuts, if_missing)
    stores = json.dumps(f"{stores_of(out)}/")[:-1].encode()
    if any(stores in row.line for row in rows):
        raise UserError(f"{cuts} was made from {out}, and needs its data. Name another output.")
    return rows
