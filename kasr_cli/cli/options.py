"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.corpora.manifest import check_manifest_name
from kasr_cli.errors import UserError

Cuts = Annotated[Path, Argument(metavar="CUTS", help="A lhotse cut manifest.")]
OutCuts = Annotated[Path, Argument(metavar="OUT_CUTS", help="The manifest to write: *.jsonl.gz.")]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model folder, such as EXP/model.")]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", min=1, help="Processes.  [default: one a core]")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a config key, such as training.epochs=10."),
]


def check_not_input(output: Path, *inputs: Path) -> None:
    if output.resolve() in [path.resolve() for path in inputs]:
        raise UserError(f"{output} is an input too, and would be lost. Name another output.")


def check_out_cuts(out: Path, cuts: Path) -> None:
    check_manifest_name(out)
    check_not_input(out, cuts)
