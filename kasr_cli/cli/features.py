from typing import Annotated

from typer import Option

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.cli.options import Cuts, Jobs, MaxSkipped, OutCuts, Overwrite, read_cuts_for
from kasr_cli.corpora.manifest import MADE_BY_PREPARE
from kasr_cli.corpora.skips import USUAL_MOST_SKIPPED


def features(
    cuts: Cuts,
    out: OutCuts,
    kind: Annotated[FeatureKind, Option("--type", help="The features.")] = FeatureKind.FBANK,
    max_skipped: MaxSkipped = USUAL_MOST_SKIPPED,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 2: compute features, and store them compressed beside OUT_CUTS."""
    rows = read_cuts_for(out, cuts, MADE_BY_PREPARE)

    from kasr_cli.corpora.extract import extract_features

    extract_features(cuts, rows, out, kind, jobs, max_skipped, overwrite)
