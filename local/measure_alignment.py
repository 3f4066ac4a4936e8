"""Swap 5% of a manifest's transcripts, and count how many `kasr align` ranks in its worst 10%.

Usage: python local/measure_alignment.py CUTS SWAPPED_CUTS     writes the swapped manifest
       python local/measure_alignment.py CUTS ALIGNED_CUTS -   counts, after kasr align
"""

import csv
import random
import sys
from pathlib import Path

from kasr_cli.manifests.manifest import read_manifest, write_manifest
from kasr_cli.stages.align import scores_file


def swap(source: Path, out: Path) -> None:
    cuts = [row.fields() for row in read_manifest(source)]
    chosen = [cut["supervisions"][0] for cut in random.Random(0).sample(cuts, len(cuts) // 20)]
    texts = [part["text"] for part in chosen]
    for part, text in zip(chosen, texts[1:] + texts[:1], strict=True):
        part["text"] = text
    write_manifest(out, cuts)


def count(source: Path, aligned: Path) -> None:
    right = {row.id: row.text for row in read_manifest(source)}
    swapped = {row.id for row in read_manifest(aligned) if row.text != right[row.id]}
    with scores_file(aligned).open(encoding="utf-8-sig", newline="") as file:
        ranks = [at for at, row in enumerate(csv.DictReader(file), 1) if row["id"] in swapped]
    found = sum(rank <= len(right) // 10 for rank in ranks)
    print(f"{found} of {len(swapped)} swapped are in the worst {len(right) // 10} of {len(right)}")
    print(f"The best of them ranks {max(ranks)}")


if __name__ == "__main__":
    (count if sys.argv[3:] else swap)(Path(sys.argv[1]), Path(sys.argv[2]))
