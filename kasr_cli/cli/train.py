from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Init, Overrides, print_facts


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
    init: Init = None,
    untranscribed: Annotated[
        Path | None, Option(metavar="CUTS", help="More speech for distillation, without text.")
    ] = None,
    overrides: Overrides = None,
    gpus: Annotated[
        int | None, Option(min=1, metavar="N", help="Train on N GPUs of this machine.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Only try it, and print its memory, disk and time.")
    ] = False,
) -> None:
    """Stage 5: train a model into EXP/model. Running it again resumes."""
    from kasr_cli.training.config import Config
    from kasr_cli.utils.settings import load_settings

    settings = load_settings(Config, config, overrides or ())

    if gpus:
        from kasr_cli.models.device import training_device

        training_device(settings.training.device, gpus, tries=False)
    if gpus and gpus > 1:
        from kasr_cli.training.launch import launch

        options = [*(f"--train={cuts}" for cuts in train_cuts), f"--dev={dev}", f"--lang={lang}"]
        options += [f"--set={override}" for override in overrides or ()]
        options += [f"--init={init}"] if init else []
        options += [f"--untranscribed={untranscribed}"] if untranscribed else []
        places = [str(path.absolute()) for path in (config, experiment)]
        launch(gpus, ["train", *places, *options, *["--check"] * check])
        return

    inputs = settings, experiment, train_cuts, dev, lang, init, untranscribed
    if check:
        from kasr_cli.stages.train_check import check_training

        if facts := check_training(*inputs):
            print_facts(facts, as_json=False)
        return

    from kasr_cli.stages.train import train

    train(*inputs)
