"""Compare the cuts of `kasr label` with what was really said in them.

Usage: python local/measure_labels.py TRUTH CUTS

TRUTH is from join_talks.py. A cut holds each utterance whose middle lies in it. Recovered is the
whole time of such utterances, and covered only the part within the cut, which leaves pauses out.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.scoring.rates import ErrorCount, character_errors


def main(truth: Path, cuts: Path) -> None:
    by_talk = defaultdict(list)
    for talk, *utterance in json.loads(truth.read_text()):
        by_talk[talk].append(utterance)
    errors, recovered, covered, excess = ErrorCount(), 0.0, 0.0, []
    for row in read_manifest(cuts):
        first = (cut := row.fields())["start"]
        last, talk = first + row.duration, by_talk[cut["recording"]["id"]]
        held = [one for one in talk if first <= (one[0] + one[1]) / 2 < last]
        errors += character_errors(" ".join(one[2] for one in held), row.text or "")
        recovered += sum(b - a for a, b, _, has_text in held if has_text)
        covered += sum(min(b, last) - max(a, first) for a, b, _, has_text in held if has_text)
        excess += [held[0][0] - first, last - held[-1][1]] if held else []
    with_text = sum(b - a for talk in by_talk.values() for a, b, _, has_text in talk if has_text)
    print(f"recovered        {recovered / with_text:.1%} of {with_text / 3600:.2f} h")
    print(f"covered          {covered / with_text:.1%}")
    print(f"wrong            {errors.rate:.2f}% of {errors.total:,} characters")
    print(f"too long         {np.mean(np.array(excess) > 0.3):.1%} of the ends, by 0.3 s or more")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
