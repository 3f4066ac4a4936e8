"""A score as a table for the terminal, a CSV file of utterances, or one HTML page."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from kasr_cli.scoring.breakdown import aligned_words
from kasr_cli.scoring.rates import MEASURES
from kasr_cli.scoring.score import Score
from kasr_cli.utils.sheets import as_csv

MAX_SHOWN = 5000
_COLUMNS = (
    *("id", "speaker", "seconds", "character_errors", "characters", "word_errors", "words"),
    *("reference", "hypothesis"),
)
_BEGINNINGS = {
    "json": r'\{\n  "cer": \{\n    "rate": [^\n]+\n    "errors": \d+,\n    "total": ',
    "html": r"(?s)<!doctype html>\n.*<title>.*: CER \d+\.\d\d%</title>\n<style>\n:root",
    "csv": f"\ufeff{','.join(_COLUMNS)}\r\n",
}


def is_report(kind: str, path: Path) -> bool:
    """Whether a file is one of these reports, by how it begins."""
    with path.open("rb") as file:
        return bool(re.match(_BEGINNINGS[kind], file.read(4096).decode(errors="replace")))


def table_lines(score: Score, details: bool) -> Iterator[str]:
    yield f"{'':16}{'rate':>9}{'errors':>11}{'total':>11}{'95% interval':>20}"
    for name, count in score.counts.items():
        span = "{:.2f} to {:.2f}".format(*score.intervals[name])
        yield f"{MEASURES[name]:16}{count.rate:8.2f}%{count.errors:11,}{count.total:11,}{span:>20}"
    if score.note:
        yield f"Note: {score.note}"
    if score.comparisons:
        yield f"\nAgainst {score.against}. Below 0, {score.path} is better."
        yield f"{'':16}{'its rate':>9}{'difference':>11}{'p':>11}{'95% interval':>20}"
    for name, (rate, difference, bounds, p) in score.comparisons.items():
        span = "{:+.2f} to {:+.2f}".format(*bounds)
        yield f"{MEASURES[name]:16}{rate:8.2f}%{difference:+11.2f}{p:11.4f}{span:>20}"
    if not details:
        return
    for title, groups in score.groups.items():
        if groups:
            # Names come last: Hangul is twice as wide as a column would count it.
            yield f"\n{'CER':>8}{'WER':>9}{'utterances':>12}  {title}"
            yield from (f"{g.cer:7.2f}%{g.wer:8.2f}%{g.utterances:12,}  {g.name}" for g in groups)
    yield ""
    for title, found in score.confusions.items():
        shown = (f"{'→'.join(filter(None, [ref, hyp]))} ({n:,})" for ref, hyp, n in found)
        yield f"{title}: {', '.join(shown) or 'none'}"


def json_report(score: Score, details: bool) -> str:
    return json.dumps(score.as_json(details), indent=2, ensure_ascii=False) + "\n"


def utterance_csv(score: Score) -> str:
    known, (errors, totals), words = score.references, score.tallies["cer"], score.tallies["wer"]
    rows = (
        [
            *(known.ids[at], known.speakers[at], known.durations[at]),
            *(errors[at], totals[at], words.errors[at], words.totals[at]),
            *(score.refs[at], score.hyps[at]),
        ]
        for at in score.worst_first
    )
    return as_csv(_COLUMNS, rows)


def html_page(score: Score, clips: Callable[[list[int]], Mapping[int, str]] | None = None) -> str:
    """`clips` gives the audio of as many of some utterances as it can, as data URLs."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shown = score.worst_first[:MAX_SHOWN]
    return pages.get_template("report.html").render(
        score=score,
        known=score.references,
        names=MEASURES,
        shown=shown,
        clips=clips(shown) if clips else {},
        aligned_words=aligned_words,
    )
