"""Arguments and options that several commands take."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kasr_cli.utils.devices import Device

Cuts = Annotated[Path, Argument(metavar="CUTS", help="A lhotse cut manifest.")]
OutCuts = Annotated[Path, Argument(metavar="OUT_CUTS", help="The manifest to write: *.jsonl.gz.")]
Model = Annotated[
    Path, Argument(metavar="MODEL", help="A model or export folder, such as EXP/model.")
]
AnyModel = Annotated[
    Path,
    Argument(metavar="MODEL", help="A model or export folder, or such as openai/whisper-small."),
]
Recordings = Annotated[list[Path], Argument(metavar="AUDIO...", help="Audio or video files.")]
Threads = Annotated[
    int | None,
    Option(
        min=1, max=256, metavar="N", help="CPU threads.  [default: up to all; for an export, 1]"
    ),
]
OnDevice = Annotated[
    Device, Option("--device", help="auto takes a GPU if one works. An export runs on the CPU.")
]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", min=1, help="Processes.  [default: one a core]")
]
MaxSkipped = Annotated[
    float,
    Option(min=0, max=100, metavar="PERCENT", help="Fail if more of the utterances are unusable."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace an output file that kasr did not write.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Init = Annotated[Path | None, Option(metavar="MODEL", help="Start from this model's weights.")]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a config key, such as training.epochs=10."),
]


def chunk_option(meaning: str) -> Any:
    return Option(min=1, max=2000, metavar="MS", help=meaning)


def plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def print_facts(facts: dict[str, Any], as_json: bool) -> None:
    from kasr_cli.utils.settings import flatten

    if as_json:
        print(json.dumps(facts, indent=2, ensure_ascii=False))
        return
    flat = flatten(facts)
    width = max(map(len, flat))
    print(*(f"{key:{width}}  {plain(value)}" for key, value in flat.items()), sep="\n")
