from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Init, Overrides, Overwrite
from kasr_cli.g2p.kinds import NetworkKind
from kasr_cli.utils.errors import require_full_install

Config = Annotated[Path, Argument(metavar="CONFIG", help="A YAML config, as in recipes/g2p.")]
Experiment = Annotated[Path, Argument(metavar="EXP", help="The experiment's folder.")]
Train = Annotated[Path, Option("--train", metavar="TABLE", help="Words and their pronunciations.")]
Dev = Annotated[Path, Option("--dev", metavar="TABLE", help="Words to score after each epoch.")]
Texts = Annotated[
    list[Path] | None,
    Option("--text", metavar="FILE", help="Korean sentences to learn from too. Repeatable."),
]
Threads = Annotated[
    int | None, Option(min=1, max=256, metavar="N", help="CPU threads.  [default: up to all]")
]


def train(
    config: Config,
    experiment: Experiment,
    train_table: Train,
    dev: Dev,
    as_teacher: Annotated[
        NetworkKind | None, Option(help="Train this teacher of the config, not its student.")
    ] = None,
    texts: Texts = None,
    init: Init = None,
    overrides: Overrides = None,
    threads: Threads = None,
) -> None:
    """Train a model on a table, into EXP/model. Running it again resumes."""
    require_full_install("kasr g2p train")

    from kasr_cli.g2p_training.config import G2pConfig
    from kasr_cli.utils.settings import load_settings

    settings = load_settings(G2pConfig, config, overrides or ())
    settings = (settings.for_fine_tuning() if init else settings).for_training(as_teacher)

    from kasr_cli.g2p_training.data import TrainingData
    from kasr_cli.g2p_training.train import train
    from kasr_cli.models.device import use_threads

    use_threads(threads)
    train(settings, experiment, TrainingData(settings.target, train_table, dev, texts or ()), init)


def distill(
    config: Config,
    experiment: Experiment,
    train_table: Train,
    dev: Dev,
    teachers: Annotated[
        list[Path], Option("--teacher", metavar="DIR", help="A trained model. Repeatable.")
    ],
    unlabeled: Annotated[
        Path | None, Option(metavar="WORDS", help="More words, for the teachers to label.")
    ] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where the teachers' labels are kept.  [default: EXP/labels]"),
    ] = None,
    texts: Texts = None,
    init: Init = None,
    overrides: Overrides = None,
    threads: Threads = None,
) -> None:
    """Train the config's model as the student of an ensemble. Running it again resumes."""
    require_full_install("kasr g2p distill")

    from kasr_cli.g2p_training.config import G2pConfig
    from kasr_cli.utils.settings import load_settings

    settings = load_settings(G2pConfig, config, overrides or ())
    settings = (settings.for_fine_tuning() if init else settings).for_distilling()

    from kasr_cli.g2p_training.data import TrainingData
    from kasr_cli.g2p_training.train import distill
    from kasr_cli.models.device import use_threads

    use_threads(threads)
    data = TrainingData(settings.target, train_table, dev, texts or ())
    distill(settings, experiment, data, teachers, unlabeled, labels, init)


def export(
    model: Annotated[Path, Argument(metavar="MODEL", help="A G2P model, such as EXP/model.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The folder to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Make a model a quarter of the size, to run without torch."""
    require_full_install("kasr g2p export")

    from kasr_cli.g2p_training.export import export_model

    export_model(model, out, overwrite)
