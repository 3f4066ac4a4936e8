"""`kasr sweep`: every run in turn, and the tables and plots of those that have finished."""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic

from kasr_cli.audio.config import AugmentConfig
from kasr_cli.sweeps import tables
from kasr_cli.sweeps.data import DataBuilder
from kasr_cli.sweeps.plots import PLOTS, draw_plots
from kasr_cli.sweeps.runs import Run, check_all_differ, folder_of
from kasr_cli.sweeps.spec import Sweep
from kasr_cli.sweeps.summary import Outcome, Result, ranking_changes
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import holds_text, update_text
from kasr_cli.utils.outputs import Outputs, claim

MARKDOWN, CSV = "results.md", "results.csv"
_MARKER = ".sweep"
_SECONDS_BETWEEN_REPORTS = 60


def run_sweep(
    sweep: Sweep, out: Path, runs_folder: Path, noise: AugmentConfig | None, aligner: Path | None
) -> None:
    _outputs(sweep, out).check()
    check_all_differ(sweep.variations)
    builder = DataBuilder(sweep.work, sweep.tests, noise, aligner)
    # All of it first, so that nothing is found missing after days of training.
    inputs = [builder.inputs_for(variation.config) for variation in sweep.variations]
    update_text(out / _MARKER, sweep.name)
    # Every variation gets its first seed before any gets its second.
    runs = [
        Run(
            variation,
            seed,
            given,
            folder_of(variation, runs_folder) / f"seed-{seed}",
            sweep.weights,
        )
        for seed in sweep.seeds
        for variation, given in zip(sweep.variations, inputs, strict=True)
    ]
    outcomes: dict[int, Outcome] = {}
    failed: set[int] = set()
    reported = monotonic()
    for wait in (False, True):
        for at, run in enumerate(runs):
            try:
                if at not in outcomes.keys() | failed and (outcome := run.complete(wait=wait)):
                    outcomes[at] = outcome
            except UserError as error:
                log.warning("%s has failed: %s", run, error)
                failed.add(at)
            if outcomes and monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                _report(sweep, runs, outcomes, out)
                reported = monotonic()
    for note in _report(sweep, runs, outcomes, out) if outcomes else ():
        log.warning(note)
    if failed:
        names = first_few([f"{runs[at]}" for at in sorted(failed)])
        raise UserError(f"These runs failed, for the reasons above, and are left out: {names}.")


def _outputs(sweep: Sweep, out: Path) -> Outputs:
    names = [MARKDOWN, CSV, *(f"{plot}.{kind}" for plot in PLOTS for kind in ("svg", "png"))]
    return Outputs(
        "sweep",
        [out / name for name in names],
        is_ours=lambda _: holds_text(out / _MARKER, sweep.name),
        recorded=False,
        hint="Give each sweep its own OUT, and all the same --runs DIR.",
    )


def _report(
    sweep: Sweep, runs: Sequence[Run], outcomes: dict[int, Outcome], out: Path
) -> list[str]:
    """Write the tables and the plots, and give the warnings that they hold."""
    results = [
        Result(variation, own)
        for variation in sweep.variations
        if (own := [outcomes[at] for at in sorted(outcomes) if runs[at].variation is variation])
    ]
    notes = list(ranking_changes(results, sweep.epochs[:-1]))
    if short := [
        str(runs[at])
        for at, outcome in sorted(outcomes.items())
        if outcome.trained.epochs < runs[at].variation.config.training.epochs
    ]:
        notes.append(f"training.max_minutes cut these runs short: {'; '.join(short)}.")
    if len(outcomes) < len(runs):
        notes.append(f"Only {len(outcomes)} of the {len(runs)} runs have finished.")
    with claim(_outputs(sweep, out)):
        draw_plots(results, sweep.tests[0], out)
        update_text(out / CSV, tables.csv(sweep, results))
        plots = [f"{plot}.svg" for plot in PLOTS]
        update_text(out / MARKDOWN, tables.markdown(sweep, results, notes, plots))
    return notes
