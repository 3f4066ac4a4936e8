"""Time stage 2 beside lhotse's stock `compute_and_store_features`, on one core each.

Usage: python local/benchmark_features.py CUTS

Each reads the audio, computes fbank, stores it and writes a manifest. Stock lhotse does not
compress. The systems take turns, and each one's best of three rounds counts.
"""

import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import lhotse
import torch
from threadpoolctl import threadpool_limits

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.stages.features import extract_features

_ROUNDS = 3


def with_kasr(cuts: Path, folder: Path) -> None:
    extract_features(cuts, folder / "cuts.jsonl.gz", FeatureKind.FBANK, jobs=1)


def with_lhotse(cuts: Path, folder: Path, **options: object) -> None:
    stored = lhotse.load_manifest(cuts).compute_and_store_features(
        lhotse.Fbank(), folder / "fbank", progress_bar=False, **options
    )
    stored.to_file(folder / "cuts.jsonl.gz")


_SYSTEMS: dict[str, Callable[[Path, Path], None]] = {
    "kasr": with_kasr,
    "lhotse, stock": with_lhotse,
    "lhotse, with lilcom": partial(with_lhotse, storage_type=lhotse.LilcomChunkyWriter),
    "decoding the audio": lambda cuts, _: deque(map(load_samples, read_manifest(cuts)), 0).clear(),
}


def _measure(system: Callable[[Path, Path], None], cuts: Path) -> tuple[float, int]:
    """Seconds, and bytes written."""
    with TemporaryDirectory() as folder:
        start = perf_counter()
        system(cuts, Path(folder))
        seconds = perf_counter() - start
        return seconds, sum(file.stat().st_size for file in Path(folder).rglob("*.*"))


def main(cuts: Path) -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)
    audio = sum(row.duration for row in read_manifest(cuts))
    rounds = [[_measure(system, cuts) for system in _SYSTEMS.values()] for _ in range(_ROUNDS)]
    best = list(map(min, zip(*rounds, strict=True)))
    for name, (seconds, size) in zip(_SYSTEMS, best, strict=True):
        speed, ratio = audio / seconds, seconds / best[0][0]
        print(f"{name:20}{speed:6.0f} times real time {ratio:5.2f} of kasr's {size / 1e6:5.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
