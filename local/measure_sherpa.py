"""Decode a manifest with a streaming CTC export in sherpa-onnx, greedily and with its graph.

Usage: python local/measure_sherpa.py EXPORT CUTS

It runs the code in the export's README, on one thread. The two take turns on each utterance.
"""

import re
import sys
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest, references
from kasr_cli.runtime.export_folder import README
from kasr_cli.scoring.rates import ErrorCount, character_errors
from kasr_cli.text.hangul import drop_lone_jamo


def searches_of(export: Path) -> dict[str, Callable[[np.ndarray], str]]:
    page, searches = (export / README).read_text("utf-8"), {}
    program = re.findall("```python\n(.*?)```", page, re.DOTALL)[0]
    options = {"greedy": "", "ctc_graph": re.findall(r"\| Python \| `(.*)`", page)[0]}
    for name, option in options.items():
        names: dict[str, Any] = {}
        with chdir(export):
            exec(program.replace("tokens=", f"{option} num_threads=1, tokens="), names)
        searches[name] = names["transcribe"]
    return searches


def main(export: Path, cuts: Path) -> None:
    rows, searches = read_manifest(cuts), searches_of(export)
    errors = dict.fromkeys(searches, ErrorCount())
    seconds, loose = dict.fromkeys(searches, 0.0), dict.fromkeys(searches, 0)
    for row, reference in zip(rows, references(rows, cuts), strict=True):
        samples = load_samples(row)
        for name, transcribe in searches.items():
            began = perf_counter()
            text = transcribe(samples)
            seconds[name] += perf_counter() - began
            errors[name] += character_errors(reference, text)
            loose[name] += len(text) - len(drop_lone_jamo(text))
    audio = sum(row.duration for row in rows)
    print("| Search | CER | RTF | Loose jamo |\n|---|---|---|---|")
    for name in searches:
        print(f"| {name} | {errors[name].rate:.2f} | {seconds[name] / audio:.4f} | {loose[name]} |")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
