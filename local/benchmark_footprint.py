"""Run `kasr transcribe` as a new process: on 5 seconds, on 18 minutes and on 3 hours of speech.

Usage: python local/benchmark_footprint.py EXPORT CUTS

The recordings repeat the utterances, and take 380 MB of temporary space. It needs GNU time.
"""

import subprocess
import sys
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import soundfile

from kasr_cli.audio.loading import SAMPLE_RATE
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest

ROUNDS = 9


def record(path: Path, utterances: list[np.ndarray], seconds: int) -> Path:
    missing, speech = seconds * SAMPLE_RATE, cycle(utterances)
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as file:
        while missing:
            file.write(samples := next(speech)[:missing])
            missing -= len(samples)
    return path


def run(*command: str | Path) -> tuple[float, float]:
    """Seconds, and peak megabytes. A direct child would inherit this process's peak."""
    began = perf_counter()
    result = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
    return perf_counter() - began, int(result.stderr.split()[-1]) * 1024 / 1e6


def main(export: Path, cuts: Path) -> None:
    utterances = [load_samples(row) for row in read_manifest(cuts)]
    transcribe = (Path(sys.executable).with_name("kasr"), "transcribe", export)
    with TemporaryDirectory() as folder:
        short, medium, long = (
            record(Path(folder, f"{n}.wav"), utterances, n) for n in (5, 18 * 60, 180 * 60)
        )
        pairs = [
            (run(*transcribe, short), run(sys.executable, "-c", "import torch"))
            for _ in range(ROUNDS)
        ]
        ours, torchs = (median(seconds for seconds, _ in runs) for runs in zip(*pairs, strict=True))
        peak = max(megabytes for (_, megabytes), _ in pairs)
        print(
            f"5 s: {ours:.2f} s, {peak:.0f} MB; import torch: {torchs:.2f} s; {ours / torchs:.2f}"
        )
        # The shorter one runs before and after, against the machine's drift.
        before, hours, after = (run(*transcribe, x, "--format=srt") for x in (medium, long, medium))
    minutes = np.mean([before, after], axis=0)
    for name, (seconds, megabytes) in [("18 min", minutes), ("3 h", hours)]:
        print(f"{name}: {seconds:.1f} s, {megabytes:.0f} MB")
    print("3 h over 18 min: {:.2f} in time, {:.2f} in memory".format(*hours / minutes))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
