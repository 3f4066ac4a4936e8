"""The commonest words of some texts on which the Korean student and the rules disagree.

Usage: python local/compare_g2p.py COUNT TEXT...

It prints each word, how often it occurs, the student's pronunciation and the rules'.
"""

import re
import sys
from collections import Counter
from pathlib import Path

from kasr_cli.g2p.exported import shipped_student
from kasr_cli.g2p.kinds import Language
from kasr_cli.g2p.lines import pronounce_entries
from kasr_cli.utils.files import read_text


def main(count: str, *texts: str) -> None:
    found = Counter(x for path in texts for x in re.findall(r"\b[가-힣]+\b", read_text(Path(path))))
    words = [word for word, times in found.most_common() if times > 1]
    student = pronounce_entries(words, shipped_student(Language.KOREAN), beam=1)
    rules = pronounce_entries(words, None, beam=1)
    for word in [word for word in student if student[word] != rules[word]][: int(count)]:
        print(word, found[word], *student[word], *rules[word], sep="\t")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
