"""A line of any text: it is read aloud, and pronounced a phrase at a time."""

import re
from collections.abc import Iterator
from itertools import islice, product

from kasr_cli.g2p.korean import MOST_VARIANTS, pronounce, variants
from kasr_cli.g2p.notation import Notation, write
from kasr_cli.text.normalize import normalize
from kasr_cli.text.read_aloud import spell_out

# No sound changes across a pause.
_PAUSE = re.compile(r"[,;:!?…\t]|\.(?![A-Za-z])")
_PARTS = re.compile(r"(?P<phrase>[가-힣]+(?: [가-힣]+)*)|[^가-힣 ]+")


def _parts(line: str) -> Iterator[re.Match[str]]:
    for phrase in _PAUSE.split(spell_out(line)):
        yield from _PARTS.finditer(normalize(phrase))


def convert_line(line: str, notation: Notation, with_variants: bool) -> tuple[list[str], list[str]]:
    """Its pronunciations, the standard one first, and the words that they keep as written."""
    choices, unknown = [], []
    for part in _parts(line):
        if part["phrase"]:
            words = part[0].split()
            spoken = variants(words) if with_variants else [pronounce(words)]
            choices.append([write(syllables, words, notation) for syllables in spoken])
        else:
            choices.append([part[0]])
            unknown.append(part[0])
    return list(map(" ".join, islice(product(*choices), MOST_VARIANTS))), unknown
