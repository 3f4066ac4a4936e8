"""Time `kasr score` beside jiwer, as whole commands, on 100,000 generated utterances.

Usage: python local/benchmark_scoring.py SENTENCES [UTTERANCES]

SENTENCES has a sentence a line. kasr normalises and gives six measures with their intervals.
jiwer gets text that is normalised already, and gives CER and WER.
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from kasr_cli.scoring.rates import scored_form
from kasr_cli.utils.files import numbered_lines
from kasr_cli.utils.tables import write_table

_ERROR_SHARE, _ROUNDS = 0.05, 3
_JIWER = """
import sys, jiwer
files = [open(path, encoding="utf-8") for path in sys.argv[1:]]
sides = [[line.strip().partition(" ")[2] for line in file] for file in files]
print(100 * jiwer.cer(*sides), 100 * jiwer.wer(*sides))
"""


def _misheard(text: str, letters: str, chance: random.Random) -> str:
    """A twentieth of the characters each is deleted, replaced, or followed by another."""

    def heard(letter: str) -> str:
        other = chance.choice(letters)
        errors = ["", other, letter + other]
        return chance.choices([letter, *errors], [1 - 3 * _ERROR_SHARE, *[_ERROR_SHARE] * 3])[0]

    return " ".join("".join(map(heard, text)).split())


def _timed(command: list[str | Path]) -> tuple[float, str]:
    start = perf_counter()
    output = subprocess.check_output(command, text=True)
    return perf_counter() - start, output


def main(sentences: Path, count: int) -> None:
    chance = random.Random(0)
    known = list(filter(None, (scored_form(line) for _, line in numbered_lines(sentences))))
    references, letters = chance.choices(known, k=count), "".join(known[:1000])
    hypotheses = [scored_form(_misheard(text, letters, chance)) for text in references]
    with TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("ref", "hyp")]
        for path, texts in zip(files, (references, hypotheses), strict=True):
            write_table(path, ((f"u{n}", text) for n, text in enumerate(texts)))
        ours: list[str | Path] = [sys.executable, "-m", "kasr_cli", "score", *files, "--json"]
        rounds = [
            (_timed(ours), _timed([sys.executable, "-c", _JIWER, *files])) for _ in range(_ROUNDS)
        ]
    (seconds, report), (jiwer_seconds, printed) = map(min, zip(*rounds, strict=True))
    rates = [json.loads(report)[name]["rate"] for name in ("cer_spaces", "wer")]
    print(f"{count:,} utterances of {sum(map(len, references)) / count:.0f} characters")
    print("kasr  {:6.2f} s  CER with spaces {:.3f}  WER {:.3f}".format(seconds, *rates))
    print(
        "jiwer {:6.2f} s  CER with spaces {:.3f}  WER {:.3f}".format(
            jiwer_seconds, *map(float, printed.split())
        )
    )
    print(f"kasr takes {seconds / jiwer_seconds:.2f} of jiwer's time")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100_000)
