"""F1 of the shipped punctuation model, for each mark and for sentence ends.

Usage: python -m local.measure_punctuation text dev|test TEXT...
       python -m local.measure_punctuation transcripts CSV [MODEL]

`text` joins the sentences of the part that local/make_punctuator.py held out. `transcripts` takes
each row of a list with the columns `audio` and `text` by itself, and leaves out the end of the row,
where a mark is sure. With MODEL, it punctuates what that recognises, with and without the pauses.
"""

import csv
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from kasr_cli.api import load
from kasr_cli.text.punctuation import MARKS, punctuate, shipped_punctuator
from kasr_cli.text.written import write_numbers
from kasr_cli.utils.files import read_lines
from local.make_punctuator import Labelled, labelled, part_of, whole_sentences

_KINDS = {".": {2}, "?": {3}, ",": {1}, "sentence end": {2, 3}}


def report(name: str, pairs: Iterable[tuple[int, int]]) -> None:
    """From the right mark and the given one after each word."""
    counts, scores = Counter(pairs), []
    for kind, marks in _KINDS.items():
        right = sum(n for (ref, _), n in counts.items() if ref in marks)
        given = sum(n for (_, hyp), n in counts.items() if hyp in marks)
        both = sum(n for (ref, hyp), n in counts.items() if {ref, hyp} <= marks)
        scores.append(f"{kind} {200 * both / max(1, right + given):.1f} (of {right:,})")
    print(f"{name}: {'  '.join(scores)}")


def on_text(words: Sequence[Labelled]) -> list[tuple[int, int]]:
    given = shipped_punctuator().marks([word for word, _ in words])
    return [(ref, MARKS.index(hyp)) for (_, ref), hyp in zip(words, given, strict=True)]


def aligned(reference: str, hypothesis: str) -> Iterator[tuple[int, int]]:
    """The marks of two texts, by the alignment of their characters. Not those at the end."""
    ref, hyp = labelled(write_numbers(reference)), labelled(hypothesis)
    ref_marks, hyp_marks = (
        dict(
            zip(accumulate(len(word) for word, _ in x), (mark for _, mark in x[:-1]), strict=False)
        )
        for x in (ref, hyp)
    )
    for run in Levenshtein.opcodes(*("".join(word for word, _ in x) for x in (ref, hyp))):
        for step in range(1, 1 + max(run.src_end - run.src_start, run.dest_end - run.dest_start)):
            at, hyp_at = (
                min(run.src_start + step, run.src_end),
                min(run.dest_start + step, run.dest_end),
            )
            if at in ref_marks and hyp_at in hyp_marks:
                yield ref_marks.pop(at), hyp_marks.pop(hyp_at)
    yield from [*((mark, 0) for mark in ref_marks.values()), *((0, x) for x in hyp_marks.values())]


def transcripts(table: Path, folder: str | None = None) -> None:
    rows = list(csv.DictReader(read_lines(table)))
    references = [labelled(row["text"]) for row in rows]
    report("Transcripts", (pair for words in references for pair in on_text(words)[:-1]))
    report("With their ends", (pair for words in references for pair in on_text(words)))
    if folder:
        model, timed, untimed = (
            load(folder, threads=1),
            list[tuple[int, int]](),
            list[tuple[int, int]](),
        )
        for row in rows:
            text = model.transcribe(table.parent / row["audio"], written=True).text
            timed += aligned(row["text"], text)
            plain = " ".join(word for word, _ in labelled(text))
            untimed += aligned(row["text"], punctuate(plain))
        report("Recognised, without pauses", untimed)
        report("Recognised, with pauses", timed)


def main(kind: str, first: str, *rest: str) -> None:
    if kind == "transcripts":
        transcripts(Path(first), *rest)
        return
    for path in map(Path, rest):
        report(path.name, on_text(whole_sentences(part_of(read_lines(path), first))))


if __name__ == "__main__":
    main(*sys.argv[1:])
