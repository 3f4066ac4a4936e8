"""What hotwords gain, and what they cost the other words.

Usage: python local/measure_hotwords.py TRAIN_CUTS CUTS [HYP...]

Without HYP, it prints the hotwords: the words of CUTS, of three letters or more, that TRAIN_CUTS
lacks. A word is found if the hypothesis holds it, whatever the spaces.
"""

import sys
from collections import Counter
from pathlib import Path

from kasr_cli.manifests.manifest import read_manifest, transcripts
from kasr_cli.scoring.rates import ErrorCount, character_errors
from kasr_cli.text.normalize import label_text
from kasr_cli.utils.tables import read_table

SHORTEST = 3


def texts_of(cuts: Path) -> dict[str, str]:
    return {name: label_text(text) for name, text in transcripts(read_manifest(cuts), cuts).items()}


def row(references: dict[str, str], hotwords: set[str], path: Path) -> str:
    hypotheses = read_table(path)
    found, total, false, errors = Counter[bool](), Counter[bool](), 0, ErrorCount()
    for name, reference in references.items():
        heard, said = hypotheses[name].value.replace(" ", ""), reference.replace(" ", "")
        for word, count in Counter(reference.split()).items():
            found[word in hotwords] += min(count, heard.count(word))
            total[word in hotwords] += count
        false += sum(word in heard and word not in said for word in hotwords)
        errors += character_errors(reference, hypotheses[name].value)
    recalls = [f"{100 * found[key] / total[key]:.1f} of {total[key]:,}" for key in (True, False)]
    return f"| {path.name} | {' | '.join(recalls)} | {false} | {errors.rate:.2f} |"


def main(train: Path, cuts: Path, *hypotheses: Path) -> None:
    references, known = texts_of(cuts), set(" ".join(texts_of(train).values()).split())
    words = set(" ".join(references.values()).split())
    hotwords = {word for word in words - known if len(word) >= SHORTEST}
    if not hypotheses:
        print(*sorted(hotwords), sep="\n")
        return
    print("| Hypotheses | Hotwords found | Other words found | Hotwords not said | CER |")
    print("|---" * 5 + "|", *(row(references, hotwords, path) for path in hypotheses), sep="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
