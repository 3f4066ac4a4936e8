"""The memory of training's loader on a large corpus, over all its processes. Linux only.

Usage: python -m local.benchmark_loader CONFIG CUTS LANG COUNT [WORKERS [STEPS]]

CUTS, which has features, is repeated under new ids up to COUNT cuts. Shared pages count once.
"""

import os
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from time import perf_counter

import torch

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.lang.folder import load_units
from kasr_cli.manifests.manifest import read_manifest, write_manifest
from kasr_cli.training.batches import Epoch
from kasr_cli.training.config import Config
from kasr_cli.training.distributed import DistributedContext
from kasr_cli.training.examples import read_examples
from kasr_cli.training.loader import load_steps
from kasr_cli.utils.settings import load_settings
from local.benchmark_scale import kilobytes


def main(config_file: str, cuts: str, lang: str, *numbers: str) -> None:
    count, workers, steps = [*map(int, numbers), *[4, 200][len(numbers) - 1 :]]
    config, sizes, done = load_settings(Config, Path(config_file)), list[int](), Event()
    rows = islice(cycle(row.fields() for row in read_manifest(Path(cuts))), count)

    def watch() -> None:
        while not done.wait(1):
            sizes.append(kilobytes(os.getpid()))

    with TemporaryDirectory() as folder:
        manifest = Path(folder, "cuts.jsonl")
        write_manifest(manifest, (row | {"id": f"cut-{at:09}"} for at, row in enumerate(rows)))
        Thread(target=watch, daemon=True).start()
        began = perf_counter()
        examples, _ = read_examples([manifest], load_units(Path(lang)), config)
    epoch = Epoch(examples, config, Augmenter(config.augment.audio, 0), 1)
    print(f"{len(examples):,} cuts are read and planned in {perf_counter() - began:.0f} s")
    print(f"Until then: at most {max(sizes, default=0) / 1e6:.2f} GB")
    sizes.clear()
    batches = load_steps(epoch, 0, DistributedContext(torch.device("cpu")), 1, workers)
    for step, _ in enumerate(islice(batches, steps), start=1):
        if step % (steps // 4) == 0:
            sizes.append(kilobytes(os.getpid()))
            print(
                f"{workers} workers, until step {step} of {len(epoch):,}: {max(sizes) / 1e6:.2f} GB"
            )
    done.set()
    batches.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
