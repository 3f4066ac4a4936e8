"""From a table to a G2P model: by the table alone, or as the student of an ensemble."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import torch

from kasr_cli.g2p.description import WEIGHTS, Summary, Symbols, read_description, shared_symbols
from kasr_cli.g2p.kinds import Level
from kasr_cli.g2p.spelling import FINAL_L, LetterEncoder
from kasr_cli.g2p.table import Table
from kasr_cli.g2p_training.config import G2pConfig
from kasr_cli.g2p_training.data import TrainingData
from kasr_cli.g2p_training.examples import Example, make_examples
from kasr_cli.g2p_training.folder import load_model, save_model
from kasr_cli.g2p_training.model import G2pModel
from kasr_cli.g2p_training.task import G2pTask
from kasr_cli.g2p_training.teachers import Teachers
from kasr_cli.g2p_training.unlabeled import most_similar, spliced
from kasr_cli.models.device import training_device
from kasr_cli.training.distributed import DistributedContext
from kasr_cli.training.experiment import Experiment
from kasr_cli.training.trainer import Trainer
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash, read_text
from kasr_cli.utils.seeds import seed_of


def train(config: G2pConfig, folder: Path, data: TrainingData, init: Path | None) -> None:
    symbols = _initial_symbols(init, config) if init else data.symbols()

    def prepare() -> tuple[list[Example], int]:
        return (examples := data.examples(symbols)), len(examples)

    _run(config, Experiment(folder), data.digests(), symbols, prepare, data.dev, init)


def distill(
    config: G2pConfig,
    folder: Path,
    data: TrainingData,
    teacher_folders: Sequence[Path],
    unlabeled: Path | None,
    cache: Path | None,
    init: Path | None,
) -> None:
    if init:
        _initial_symbols(init, config)
        shared_symbols([*teacher_folders, init])
    teachers = Teachers(teacher_folders, config, cache or folder / "labels")
    symbols, settings = teachers.symbols, config.distillation
    candidates = _candidates(unlabeled, symbols, data.table | data.dev) if unlabeled else []

    def pseudo_labelled(words: Sequence[str]) -> list[Example]:
        return list(make_examples(teachers.label(words), symbols)) if words else []

    def prepare() -> tuple[list[Example], int]:
        examples = data.examples(symbols)
        words = most_similar(candidates, data.table, settings.unlabeled_words)
        readable = sorted({example.word for example in examples})
        # A splice may be a dev word, as it may be any new word, so dev stays like them.
        words += spliced(readable, settings.spliced_words, {*data.table, *words}, Random(0))
        extra = pseudo_labelled(words)
        if settings.level is Level.SEQUENCE:
            own = pseudo_labelled(readable)
            if FINAL_L in symbols.letters:
                own, extra = map(teachers.add_last_junctures, (own, extra))
        else:
            own = teachers.add_teacher_probs(examples, settings.weight)
            extra = teachers.add_teacher_probs(extra, 1)
        return own * settings.table_copies + extra, len(examples)

    inputs = data.digests(teachers.identity, candidates)
    _run(config, Experiment(folder), inputs, symbols, prepare, data.dev, init)


def _initial_symbols(init: Path, config: G2pConfig) -> Symbols:
    """Those of the model to start from, which must be the config's but for its dropout."""
    found = load_model(init)
    pairs = {f"model.{key}": (value, getattr(config.model, key)) for key, value in found.config}
    pairs["target"] = found.symbols.target, config.target
    for key, (has, wanted) in pairs.items():
        if has != wanted and key != "model.dropout":
            raise UserError(f"--init {init} has {key} {has}, and the config has {wanted}.")
    return found.symbols


def _candidates(path: Path, symbols: Symbols, labelled: Table) -> list[str]:
    letter_encoder = LetterEncoder(symbols.letters, symbols.target)
    every = dict.fromkeys(letter_encoder.words_in(read_text(path).lower()))
    words = [word for word in every if word not in labelled and letter_encoder.can_read(word)]
    if not words:
        raise UserError(f"{path} has no new word in the teachers' letters.")
    return words


def _run(
    config: G2pConfig,
    experiment: Experiment,
    inputs: dict[str, str],
    symbols: Symbols,
    prepare: Callable[[], tuple[list[Example], int]],
    dev: Table,
    init: Path | None,
) -> None:
    """`prepare` gives the examples and how many make an epoch. It may take minutes."""
    settings, device = config.training, training_device(config.training.device)
    if init:
        inputs = inputs | {"--init": str(content_hash(init / WEIGHTS))}
    with experiment.claim(config, inputs, lambda: _is_finished(experiment, config)):
        if experiment.is_final or _is_finished(experiment, config):
            log.info("%s is up to date.", experiment.model)
            return
        examples, epoch_size = prepare()
        torch.manual_seed(seed_of(settings.seed, "weights"))
        model = G2pModel(config.model, symbols).to(device)
        if init:
            model.load_state_dict(load_model(init).state_dict())
        parameters = sum(weights.numel() for weights in model.parameters())
        task = G2pTask(model, settings, examples, epoch_size, dev)
        trainer = Trainer(model, settings, task, experiment, DistributedContext(device))
        if not trainer.finished:
            experiment.record(config, inputs)
            log.info(f"{parameters:,} parameters; {len(examples):,} pronunciations")
            trainer.run()
        wer, _ = trainer.average_checkpoints()
        summary = Summary(
            parameters=parameters,
            epochs=trainer.progress.epochs,
            steps=trainer.progress.step,
            minutes=round(trainer.progress.seconds / 60, 2),
            dev_wer=round(wer, 2),
        )
        save_model(model, summary, experiment.model)


def _is_finished(experiment: Experiment, config: G2pConfig) -> bool:
    if not experiment.has_model:
        return False
    trained, limit = read_description(experiment.model).trained, config.training.max_minutes
    return trained.epochs >= config.training.epochs or trained.minutes >= round(limit or 1e9, 2)
