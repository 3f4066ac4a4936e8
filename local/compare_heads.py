"""Print a table of each model's searches: error rate, speed and size.

Usage: python local/compare_heads.py CUTS MODEL...

Time runs from samples to text, on one CPU thread. All rows take turns on each utterance, so a
machine whose speed drifts slows them alike.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter

import torch
from threadpoolctl import threadpool_limits

from kasr_cli.audio.features import compute_features
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest, transcripts
from kasr_cli.models.folder import load_model
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.runtime.torch_network import TorchNetwork
from kasr_cli.scoring.rates import ErrorCount, character_errors
from kasr_cli.search.options import Method, SearchOptions

CHUNK_MS = 320
SEARCHES = {"greedy": SearchOptions(Method.GREEDY), "beam": SearchOptions(Method.BEAM)}
ATTENTION_SEARCHES = {
    "greedy": SEARCHES["greedy"],
    "beam without CTC": SearchOptions(Method.BEAM, ctc_weight=0),
    "beam": SEARCHES["beam"],
    "rescore": SearchOptions(Method.RESCORE),
}


@dataclass
class System:
    name: list[str]
    parameters: int
    recognizer: Recognizer
    seconds: float = 0
    errors: ErrorCount = field(default_factory=ErrorCount)


def systems_of(folder: Path) -> Iterator[System]:
    model, units = load_model(folder)
    head, network = model.config.head.type, TorchNetwork(model)
    streams = not model.config.encoder_needs_future
    for chunk_ms in [None, CHUNK_MS] if streams else [None]:
        for search, options in (ATTENTION_SEARCHES if head == "attention" else SEARCHES).items():
            heard = f"{chunk_ms} ms" if chunk_ms else "whole"
            name = [head, "streaming" if streams else "offline", heard, search]
            recognizer = Recognizer(network, units, options)
            recognizer = recognizer.in_chunks(chunk_ms) if chunk_ms else recognizer
            yield System(name, model.parameter_count, recognizer)


def main(cuts: Path, *folders: Path) -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)
    systems = [system for folder in folders for system in systems_of(folder)]
    rows = read_manifest(cuts)
    for row, reference in zip(rows, transcripts(rows, cuts).values(), strict=True):
        samples = load_samples(row)
        # Not timed: the first pass over a new length prepares kernels that the others reuse.
        for timed in (False, True):
            for system in systems:
                recognizer, began = system.recognizer, perf_counter()
                (results,) = recognizer.recognize([compute_features(samples, recognizer.features)])
                if timed:
                    system.seconds += perf_counter() - began
                    system.errors += character_errors(reference, results[0].text)
    audio = sum(row.duration for row in rows)
    print("| Head | Encoder | Audio | Search | Parameters | CER | RTF | Time ratio |")
    print("|---" * 8 + "|")
    for system in systems:
        figures = (
            f"{system.parameters:,} | {system.errors.rate:.2f} | {system.seconds / audio:.4f} | "
            f"{system.seconds / systems[0].seconds:.1f}"
        )
        print("|", " | ".join(system.name), "|", figures, "|")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
