"""Join a manifest's utterances by talk into long recordings, to measure `kasr label` on.

Usage: python local/join_talks.py CUTS OUT

OUT/audio gets the recordings. OUT/transcripts links to them, and has a text for each, in which a
seeded tenth of the sentences is removed, or replaced by one of another talk. OUT/truth.json has
every utterance's recording, start, end and text, and whether the transcript still has that.
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from kasr_cli.audio.loading import SAMPLE_RATE, write_flac
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest


def main(cuts: Path, out: Path) -> None:
    rows, talks, truth, chance = read_manifest(cuts), defaultdict(list), [], random.Random(0)
    for row in sorted(rows):
        talks[row.id.rpartition("-")[0]].append(row)
    (out / "transcripts").mkdir(parents=True)
    for talk, own in talks.items():
        parts, lines, start = list(map(load_samples, own)), [], 0.0
        write_flac(out / f"audio/{talk}.flac", np.concatenate(parts))
        (out / f"transcripts/{talk}.flac").symlink_to(f"../audio/{talk}.flac")
        others = [row for row in rows if not row.id.startswith(talk)]
        for row, samples in zip(own, parts, strict=True):
            draw, end = chance.random(), start + len(samples) / SAMPLE_RATE
            if draw >= 0.05:
                lines.append(f"{(row if draw >= 0.1 else chance.choice(others)).text}\n")
            truth.append([talk, start, end, row.text, draw >= 0.1])
            start = end
        (out / f"transcripts/{talk}.txt").write_text("".join(lines), "utf-8")
    (out / "truth.json").write_text(json.dumps(truth))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
