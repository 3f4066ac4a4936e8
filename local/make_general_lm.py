"""Estimate the general Korean language model that kasr ships, local/general_lm/lm.npz.

Usage: python local/make_general_lm.py TEXTS [HELD_OUT]...

TEXTS is a folder of the texts in general_lm/CREDIT.md, one sentence a line. No sentence of a
HELD_OUT file enters the model, so name every dev and test set that docs/results.md reports.
It takes about two minutes and 5 GB of memory.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kasr_cli.lang.arpa import write_lm
from kasr_cli.lang.kinds import TokenKind
from kasr_cli.stages.lm import estimate_lm, splitter
from kasr_cli.stages.lm_held_out import sentences_of
from kasr_cli.stages.lm_text import read_sentences
from kasr_cli.text.read_aloud import read_aloud
from kasr_cli.utils.files import read_lines
from kasr_cli.utils.recipes import GENERAL_LM

ORDER, NGRAMS = 10, 5_000_000
_PLAIN = re.compile("[가-힣 0-9A-Za-z]+")


def lines_of(texts: Path) -> Iterator[str]:
    """Half of the numbers are read aloud, since transcripts have them either way."""
    for path in sorted(texts.iterdir()):
        for number, line in enumerate(read_lines(path)):
            yield read_aloud(line) if number % 2 and re.search("[0-9]", line) else line


def main(texts: Path, *held_out: Path) -> None:
    banned = (line for path in held_out for line in read_sentences(path, every_form=True))
    sentences = dict.fromkeys(sentences_of([(lines_of(texts), False)], banned)[0])
    plain = list(filter(_PLAIN.fullmatch, sentences))
    ngrams = estimate_lm(plain, splitter(TokenKind.JAMO, None), ORDER, NGRAMS)
    credit = GENERAL_LM.with_name("CREDIT.md").read_text("utf-8")
    write_lm(replace(ngrams, credit=credit), GENERAL_LM)
    print(f"{len(plain):,} sentences, {len(ngrams):,} n-grams, {GENERAL_LM.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
