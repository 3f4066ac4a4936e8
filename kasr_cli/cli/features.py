from typing import Annotated

from typer import Option

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.cli.options import Cuts, Jobs, OutCuts, check_out_cuts
from kasr_cli.corpora.manifest import read_manifest


def features(
    cuts: Cuts,
    out: OutCuts,
    kind: Annotated[FeatureKind, Option("--type", help="The features.")] = FeatureKind.FBANK,
    jobs: Jobs = None,
) -> None:
    """Stage 2: compute features, and store them compressed beside OUT_CUTS."""
    check_out_cuts(out, cuts)
    rows = read_manifest(cuts)

    from kasr_cli.corpora.extract import extract_features

    extract_features(rows, out, kind, jobs)
