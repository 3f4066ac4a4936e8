"""Measure the written form of numbers: read sentences aloud, and write them again.

Usage: python -m local.written.measure [--dev] [--errors] TEXT...

It takes every tenth line of a text of over 100,000, and every other line of a shorter one. The
grammar was developed on the rest, of which --dev takes as many.
"""

import re
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path

from kasr_cli.text.normalize import normalize
from kasr_cli.text.numerals import native
from kasr_cli.text.read_aloud import read_aloud
from kasr_cli.text.written import write_numbers
from kasr_cli.utils.files import read_lines

_DIGITS = r"\d+(?:,\d{3})*(?:\.\d+)?"
_NUMBER = re.compile(
    rf"(?:{_DIGITS}(?:[천백십]?[조억만]|[천백]) ?(?=\d))*{_DIGITS}(?:[천백십]?[조억만]|[천백])?"
)
_POWER = re.compile(r"(?<=m)[23](?!\d)")  # km2
# A name that holds digits, such as G2, H5N1, F-15 or 3D, is no number expression.
_CODE = re.compile(r"[A-Za-z]-?\d[-A-Za-z\d.]*|\d+[A-Z](?![A-Za-z])")
_NAMES = {"십": 10, "백": 100, "천": 1000, "만": 10**4, "억": 10**8, "조": 10**12}


def value(number: str) -> Decimal:
    """1억 2천만 and 120,000,000 have the same."""
    total = group = Decimal(0)
    for digits, place, myriad in re.findall(rf"({_DIGITS})([천백십]?)([조억만]?)", number):
        group += Decimal(digits.replace(",", "")) * _NAMES.get(place, 1)
        if myriad:
            total, group = total + group * _NAMES[myriad], Decimal(0)
    return total + group


def values(text: str) -> Counter[Decimal]:
    return Counter(map(value, _NUMBER.findall(_POWER.sub("", text))))


def small_counts(text: str) -> Counter[Decimal]:
    """두 개 is the written form of 2개, by design."""
    names = {native(number): Decimal(number) for number in range(1, 11)} | {"첫": Decimal(1)}
    return Counter(names[word] for word in text.split() if word in names)


def measure(lines: list[str], show_errors: bool) -> str:
    count: Counter[str] = Counter()
    for line in lines:
        spoken = read_aloud(line)
        written = write_numbers(spoken)
        wanted = values(line)
        if not re.search(r"\d", line):
            count["sentences"] += 1
            count["changed"] += (is_wrong := written != spoken)
        else:
            found, in_names = values(written), values(" ".join(_CODE.findall(_POWER.sub("", line))))
            count["other"] += (found - wanted).total()
            wanted -= in_names
            count["in names"] += in_names.total()
            count["names back"] += (in_names & (found - wanted)).total()
            missed = wanted - found
            in_words = missed & (small_counts(written) - small_counts(normalize(line)))
            count["numbers"] += wanted.total()
            count["digits"] += wanted.total() - missed.total()
            count["words"] += in_words.total()
            is_wrong = bool(missed - in_words)
        if is_wrong and show_errors:
            print(line, written, sep="\t")
    digits, words, other = (100 * count[x] / count["numbers"] for x in ("digits", "words", "other"))
    return (
        f"{count['numbers']:,} numbers: {digits + words:.2f}% come back, {digits:.2f}% as digits "
        f"and {words:.2f}% as small native counts; {other:.2f}% more have another value. "
        f"Of {count['in names']:,} more in names, {count['names back']:,} do. "
        f"{count['changed']} of {count['sentences']:,} sentences without digits are changed "
        f"({100 * count['changed'] / count['sentences']:.2f}%)"
    )


def main(arguments: list[str]) -> None:
    for path in (Path(name) for name in arguments if not name.startswith("--")):
        lines = read_lines(path)
        lines = lines["--dev" in arguments :: 10 if len(lines) > 100_000 else 2]
        print(f"{path.name}: {measure(lines, '--errors' in arguments)}")


if __name__ == "__main__":
    main(sys.argv[1:])
