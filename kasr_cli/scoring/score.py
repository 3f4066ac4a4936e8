"""All that is known of one system's hypotheses. The table, the JSON and the page show it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from kasr_cli.scoring import breakdown
from kasr_cli.scoring.equivalents import Equivalents
from kasr_cli.scoring.intervals import compare, interval
from kasr_cli.scoring.rates import Texts, paired, tally_errors
from kasr_cli.scoring.references import References
from kasr_cli.utils.errors import UserError


class Score:
    def __init__(
        self,
        references: References,
        path: Path,
        against: Path | None = None,
        split_units: Callable[[str], list[str]] | None = None,
        equivalents: Path | None = None,
    ) -> None:
        self.references, self.path, self.against = references, path, against
        spellings = Equivalents.read(equivalents) if equivalents else None
        self.note = references.note
        if equivalents:
            self.note = f"{self.note} The spellings in {equivalents.name} count as equal.".strip()

        def texts_of(path: Path) -> tuple[Texts, Texts]:
            refs, hyps = paired(references.texts, references.hypotheses(path))
            return refs, spellings.apply(refs, hyps) if spellings else hyps

        refs, hyps = texts_of(path)
        self.refs, self.hyps = refs.scored, hyps.scored
        self.tallies = tally_errors(refs, hyps, split_units)
        self.counts = {name: tally.sum() for name, tally in self.tallies.items()}
        if split_units and not self.counts["uer"].total:
            raise UserError(
                f"{references.origin} holds nothing that those units spell. Leave --lang out."
            )
        self.intervals = {name: interval(tally) for name, tally in self.tallies.items()}
        self.comparisons = {}
        if against:
            others = tally_errors(*texts_of(against), split_units)
            self.comparisons = {name: compare(self.tallies[name], others[name]) for name in others}

    @cached_property
    def groups(self) -> dict[str, list[breakdown.Group]]:
        return {
            "speakers": breakdown.by_speaker(self.references.speakers, self.tallies),
            "durations": breakdown.by_duration(self.references.durations, self.tallies),
        }

    @cached_property
    def confusions(self) -> dict[str, list[breakdown.Confusion]]:
        return breakdown.confusions(self.refs, self.hyps)

    @cached_property
    def worst_first(self) -> list[int]:
        """The utterances by their character errors, and among equals the shortest first."""
        errors, totals = (counts.tolist() for counts in self.tallies["cer"])
        return sorted(range(len(errors)), key=lambda at: (-errors[at], totals[at]))

    def as_json(self, details: bool) -> dict[str, Any]:
        report: dict[str, Any] = {}
        for name, count in self.counts.items():
            report[name] = {"rate": count.rate, "errors": count.errors, "total": count.total}
            report[name]["interval"] = self.intervals[name]
            if self.comparisons:
                report[name]["against"] = self.comparisons[name]._asdict()
        if self.note:
            report["note"] = self.note
        if details:
            report |= {name: [x._asdict() for x in rows] for name, rows in self.groups.items()}
            for name, confusions in self.confusions.items():
                report[name] = [{"said": r, "heard": h, "times": n} for r, h, n in confusions]
        return report
