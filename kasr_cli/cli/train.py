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
    dev: Annotated[
        Path, Option(metavar="CUTS", help="The validation cuts, scored after each epoch.")
    ],
    lang: Annotated[Path, Option("--lang", metavar="LANG", help="The folder from kasr lexicon.")],
    init: Annotated[
        Path | None, Option(metavar="MODEL", help="Start from this model's weights.")
    ] = None,
    untranscribed: Annotated[
        Path | None, Option(metavar="CUTS", help="More speech for distillation, without text.")
    ] = None,
    overrides: Overrides = None,
    gpus: Annotated[
        int, Option(min=1, metavar="N", help="Data-parallel training on N GPUs of this machine.")
    ] = 1,
) -> None:
    """Stage 5: train a model into EXP/model. Running it again resumes."""
    from kasr_cli.training.config import Config
    from kasr_cli.utils.settings import load_settings

    settings = load_settings(Config, config, overrides or ())

    if gpus > 1:
        from kasr_cli.training.launch import launch

        options = [*(f"--train={cuts}" for cuts in train_cuts), f"--dev={dev}", f"--lang={lang}"]
        options += [f"--set={override}" for override in overrides or ()]
        options += [f"--init={init}"] if init else []
        options += [f"--untranscribed={untranscribed}"] if untranscribed else []
        places = [str(path.absolute()) for path in (config, experiment)]
        launch(gpus, settings.training.device, ["train", *places, *options])
        return

    from kasr_cli.stages.train import train

    train(settings, experiment, train_cuts, dev, lang, init, untranscribed)
