"""What segmenting and endpointing cost in accuracy, on a manifest's utterances joined into one.

Usage: python local/measure_vad.py EXPORT CUTS
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from kasr_cli.api import load
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.scoring.rates import ErrorCount, character_errors


def main(export: Path, cuts: Path) -> None:
    model, rows = load(export), read_manifest(cuts)
    texts, parts = [row.text or "" for row in rows], list(map(load_samples, rows))

    def streamed(samples: np.ndarray) -> str:
        stream = model.open_stream()
        return " ".join(x.text for x in stream.accept(samples) + stream.finish() if x.final)

    ways: dict[str, Callable[[np.ndarray], str]] = {
        "transcribe": lambda samples: model.transcribe(samples).text,
        "stream": streamed,
    }
    print("| CER | Apart | Joined |\n|---|---|---|")
    for name, text_of in ways.items():
        apart = sum(map(character_errors, texts, map(text_of, parts)), ErrorCount())
        joined = character_errors(" ".join(texts), text_of(np.concatenate(parts)))
        print(f"| `{name}` | {apart.rate:.2f} | {joined.rate:.2f} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
