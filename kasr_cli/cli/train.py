from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Overrides


def train(
    config: Annotated[Path, Argument(metavar="CONFIG", help="A YAML config.")],
    experiment: Annotated[Path, Argument(metavar="EXP", help="The experiment's folder.")],
    train_cuts: Annotated[
        list[Path], Option("--train", metavar="CUTS", help="Cuts with features. Repeatable.")
    ],
    dev: Annotated[Path, Option(metavar="CUTS", help="Cuts to score after each epoch.")],
    lang: Annotated[Path, Option("--lang", metavar="LANG", help="Stage 4's folder.")],
    init: Annotated[
        Path | None, Option(metavar="MODEL", help="Start from this model's weights.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Stage 5: train a model into EXP/model. Running it again resumes."""
    from kasr_cli.settings import load_settings
    from kasr_cli.training.config import Config

    settings = load_settings(Config, config, overrides or ())

    from kasr_cli.training.train import train

    train(settings, experiment, train_cuts, dev, lang, init)
