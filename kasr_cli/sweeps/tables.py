"""A sweep's results as Markdown and as CSV."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean

from kasr_cli.sweeps.spec import Sweep
from kasr_cli.sweeps.summary import Result, estimate
from kasr_cli.utils.sheets import as_csv

_MARKUP = re.compile(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])")


def _as_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Without the columns that are empty."""
    kept = [at for at in range(len(header)) if any(row[at] for row in rows)]
    lines = [[_as_text(row[at]) for at in kept] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(kept))
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def _test_rows(results: Sequence[Result], test: str) -> Iterator[list[str]]:
    for one in results:
        gap = estimate(one, results, test, less=results[0])
        yield [
            one.variation.name,
            f"{one.outcomes[0].parameters:,}",
            str(len(one.outcomes)),
            "{:.2f} ({:.1f} to {:.1f})".format(*estimate(one, results, test)),
            _number(one.spread(test)),
            "" if one is results[0] else "{:+.2f} ({:+.1f} to {:+.1f})".format(*gap),
            _number(fmean(one.rates(test, "wer"))),
            one.variation.paper,
        ]


def markdown(
    sweep: Sweep, results: Sequence[Result], notes: Sequence[str], plots: Sequence[str]
) -> str:
    parts = [f"# {_as_text(sweep.name)}\n", *(f"> {_as_text(note)}\n" for note in notes)]
    header = ["Variation", "Parameters", "Seeds", "CER", "SD over seeds"]
    header += [f"Δ from {results[0].variation.name}", "WER", "Paper"]
    for test in results[0].outcomes[0].tallies:
        parts += [f"## {_as_text(test)}\n", _table(header, list(_test_rows(results, test)))]
    has_seeds = any(len(one.outcomes) > 1 for one in results)
    covered = (
        "both the utterances and the seeds" if has_seeds else "the utterances, and not the seeds"
    )
    parts.append(f"Rates are means, in percent. The 95% intervals cover the choice of {covered}.\n")
    rows = [
        [one.variation.name, one.dev_measure, *(_number(one.dev_at(n)) for n in sweep.epochs)]
        for one in results
    ]
    if sweep.overrides:
        parts.append(_as_text(f"Every variation has --set {', '.join(sweep.overrides)}.") + "\n")
    parts.append("## dev, by epoch\n")
    parts.append(_table(["Variation", "Measure", *(f"Epoch {n}" for n in sweep.epochs)], rows))
    return "\n".join([*parts, *(f"![]({plot})\n" for plot in plots)])


def csv(sweep: Sweep, results: Sequence[Result]) -> str:
    rows = []
    for one in results:
        row: dict[str, object] = {
            "variation": one.variation.name,
            "parameters": one.outcomes[0].parameters,
            "seeds": len(one.outcomes),
            "minutes": fmean(outcome.trained.minutes for outcome in one.outcomes),
            "dev_measure": one.dev_measure,
        }
        row |= {f"dev_epoch_{epoch}": one.dev_at(epoch) for epoch in sweep.epochs}
        for test in one.outcomes[0].tallies:
            for name, less in [("cer", None), ("cer_difference", results[0])]:
                bounds = [None] * 3 if one is less else estimate(one, results, test, less)
                row |= zip(
                    (f"{test}_{name}{x}" for x in ("", "_low", "_high")), bounds, strict=True
                )
            row |= {
                f"{test}_cer_sd": one.spread(test),
                f"{test}_wer": fmean(one.rates(test, "wer")),
            }
        rows.append(row)
    cells = ([round(x, 2) if isinstance(x, float) else x for x in row.values()] for row in rows)
    return as_csv(list(rows[0]), cells)
