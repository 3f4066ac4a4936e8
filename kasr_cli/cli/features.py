from typing import Annotated

from typer import Option

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.cli.options import Cuts, Jobs, MaxSkipped, OutCuts, Overwrite
from kasr_cli.corpora.utterance import DEFAULT_MAX_SKIPPED


def features(
    cuts: Cuts,
    out: OutCuts,
    kind: Annotated[FeatureKind, Option("--type", help="The feature type.")] = FeatureKind.FBANK,
    max_skipped: MaxSkipped = DEFAULT_MAX_SKIPPED,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 2: compute features, and store them compressed beside OUT_CUTS."""
    from kasr_cli.stages.features import extract_features

    extract_features(cuts, out, kind, jobs, max_skipped, overwrite)
