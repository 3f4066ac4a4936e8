"""Time and memory of stages 1, 2, 4 and 5 on generated trees in KsponSpeech's layout. Linux only.

Usage: python local/benchmark_scale.py FOLDER SENTENCES UTTERANCES...

An utterance lasts 0.2 to 0.3 s, and says a word of SENTENCES. Memory is the peak of the sum over
a command's processes, with shared pages counted once. `train` is timed until its first
step is saved.
"""

import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from time import perf_counter, sleep

from kasr_cli.g2p.spelling import HANGUL_WORD
from kasr_cli.utils.files import read_text, remove, write_text

_A_FOLDER, _FOLDERS_A_PART = 1000, 124
_CONFIG = Path(__file__).parent.parent / "recipes/ksponspeech/conf/edge.yaml"
_RUNS = {
    "prepare": "prepare ksponspeech corpus data",
    "features": "features data/cuts_train.jsonl.gz fbank/cuts_train.jsonl.gz",
    "": "features data/cuts_dev.jsonl.gz fbank/cuts_dev.jsonl.gz",
    "lexicon": "lexicon data/cuts_train.jsonl.gz lang --units syllable",
    "train": "train CONFIG exp --train fbank/cuts_train.jsonl.gz --dev fbank/cuts_dev.jsonl.gz "
    "--lang lang --set training.batch_seconds=60 --set training.checkpoint_minutes=1e-9",
}


def make_tree(root: Path, words: list[str], count: int) -> None:
    chance, scripts = random.Random(0), {"train": range(count), "dev": range(count, count + 2545)}
    for split, numbers in scripts.items():
        lines = []
        for number in numbers:
            part, folder = 1 + number // _A_FOLDER // _FOLDERS_A_PART, 1 + number // _A_FOLDER
            name = f"KsponSpeech_{part:02}/KsponSpeech_{folder:04}/KsponSpeech_{number + 1:06}.pcm"
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(chance.randbytes(2 * chance.randint(3200, 4800)))
            lines.append(f"{name} :: b/ {chance.choice(words)}.\n")
        write_text(root / f"{split}.trn", "".join(lines))


def kilobytes(process: int) -> int:
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        lists = Path(f"/proc/{process}/task").glob("*/children")
        return own + sum(
            kilobytes(int(child)) for one in lists for child in one.read_text().split()
        )
    return 0


def measure(command: str, work: Path) -> tuple[float, float]:
    """Seconds, and gigabytes."""
    arguments = [str(_CONFIG.resolve()) if word == "CONFIG" else word for word in command.split()]
    start, peak = perf_counter(), 0
    with subprocess.Popen([sys.executable, "-m", "kasr_cli", *arguments], cwd=work) as process:
        while process.poll() is None and not (work / "exp/checkpoints/last.pt").exists():
            peak = max(peak, kilobytes(process.pid))
            sleep(0.25)
        if process.returncode:
            sys.exit(f"kasr {command} failed.")
        process.kill()
    return perf_counter() - start, peak / 1e6


def main(folder: Path, sentences: Path, counts: list[int]) -> None:
    words = sorted({word for word in HANGUL_WORD.findall(read_text(sentences)) if len(word) <= 4})
    found: dict[str, list[tuple[float, float]]] = {name: [] for name in _RUNS}
    for count in counts:
        (work := folder / str(count)).mkdir(parents=True)
        make_tree(work / "corpus", words, count)
        for name, command in _RUNS.items():
            found[name].append(measure(command, work))
        remove(work)
    print(f"{'':10}" + "".join(f"{count:22,}" for count in counts) + "  growth")
    for name, own in found.items():
        if name:
            cells = "".join(f"{seconds:10.1f} s {size:6.2f} GB" for seconds, size in own)
            print(f"{name:10}{cells}{own[-1][0] / own[0][0]:8.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), list(map(int, sys.argv[3:])))
