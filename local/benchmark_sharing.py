"""How much longer a command takes beside a second copy of itself than alone.

Usage: python local/benchmark_sharing.py WORK CONFIG

WORK is a recipe's work folder after stage 8, and CONFIG the config that it ran with.
"""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from kasr_cli.utils.parallel import usable_cores

Command = Callable[[Path], list[object]]


def seconds(command: Command, copies: int) -> float:
    """Until the last of them ends. Each is given a folder to write in."""
    with TemporaryDirectory() as folder:
        began = perf_counter()
        runs = [
            subprocess.Popen(
                [sys.executable, "-m", "kasr_cli", *map(str, command(Path(folder, str(number))))],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            for number in range(copies)
        ]
        if any([run.wait() for run in runs]):  # noqa: C419, as all must end
            sys.exit(f"This failed: {runs[0].args!r}")
        return perf_counter() - began


def main(work: Path, config: Path) -> None:
    train, dev = (work / f"features/fbank/cuts_{split}.jsonl.gz" for split in ("train", "dev"))
    data = ["--train", train, "--dev", dev, "--lang", work / "lang/jamo"]
    export, cores = work / "exp" / config.stem / "export", usable_cores()
    audio = sorted(Path(__file__).parent.parent.glob("recipes/smoke/corpus/train/audio/*")) * 4
    commands: dict[str, Command] = {
        "train, 8 epochs": lambda out: ["train", config, out, *data, "--set=training.epochs=8"],
        f"transcribe --threads {cores}": lambda _: [
            "transcribe",
            export,
            *audio,
            "--threads",
            cores,
        ],
    }
    print("| Command | Alone, s | Two side by side, s | Ratio |\n|---|---|---|---|")
    for name, command in commands.items():
        alone, shared = seconds(command, 1), seconds(command, 2)
        print(f"| {name} | {alone:.1f} | {shared:.1f} | {shared / alone:.2f} |", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
