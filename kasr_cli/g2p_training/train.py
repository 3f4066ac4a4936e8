"""From a table to a G2P model: by the table alone, or as the student of an ensemble."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from kasr_cli.g2p.description import Summary, Symbols, read_description
from kasr_cli.g2p.kinds import Level, Target
from kasr_cli.g2p.spelling import MAX_LETTERS, LetterEncoder
from kasr_cli.g2p.table import Table, read_table
from kasr_cli.g2p_training.config import G2pConfig
from kasr_cli.g2p_training.examples import Example, find_symbols, make_examples
from kasr_cli.g2p_training.folder import save_model
from kasr_cli.g2p_training.inflections import inflections
from kasr_cli.g2p_training.model import G2pModel
from kasr_cli.g2p_training.task import G2pTask
from kasr_cli.g2p_training.teachers import Teachers, most_similar
from kasr_cli.models.device import choose_device
from kasr_cli.training.distributed import DistributedContext
from kasr_cli.training.experiment import Experiment
from kasr_cli.training.trainer import Trainer
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import read_text
from kasr_cli.utils.seeds import seed_of
from kasr_cli.utils.stamps import digest


def train(config: G2pConfig, folder: Path, train_table: Path, dev_table: Path) -> None:
    table, dev = _read_tables(train_table, dev_table, config.target)
    symbols = find_symbols(table, config.target, train_table)
    examples = _examples_of(table, symbols, train_table)
    inputs = _inputs(table, dev)
    _run(config, Experiment(folder), inputs, symbols, lambda: examples, len(examples), dev)


def distill(
    config: G2pConfig,
    folder: Path,
    train_table: Path,
    dev_table: Path,
    teacher_folders: Sequence[Path],
    unlabeled: Path | None,
    cache: Path | None,
) -> None:
    table, dev = _read_tables(train_table, dev_table, config.target)
    teachers = Teachers(teacher_folders, config, cache or folder / "labels")
    symbols, settings = teachers.symbols, config.distillation
    examples = _examples_of(table, symbols, train_table)
    candidates = _candidates(unlabeled, symbols, table | dev) if unlabeled else []

    def pseudo_labelled(words: Sequence[str]) -> list[Example]:
        return list(make_examples(teachers.label(words), symbols)) if words else []

    def prepare() -> list[Example]:
        extra = pseudo_labelled(most_similar(candidates, table, settings.unlabeled_words))
        if settings.level is Level.SEQUENCE:
            return pseudo_labelled(list({example.word for example in examples})) + extra
        return teachers.add_teacher_probs(examples, settings.weight) + teachers.add_teacher_probs(
            extra, 1
        )

    inputs = _inputs(table, dev, teachers.identity, candidates)
    _run(config, Experiment(folder), inputs, symbols, prepare, len(examples), dev)


def _inputs(
    table: Table, dev: Table, teachers: str = "", unlabeled: Sequence[str] = ()
) -> dict[str, str]:
    tables = {"--train": digest(table.items()), "--dev": digest(dev.items())}
    return tables | {"--teacher": teachers, "--unlabeled": digest(unlabeled)}


def _read_tables(train_table: Path, dev_table: Path, target: Target) -> tuple[Table, Table]:
    table, dev = read_table(train_table), read_table(dev_table)
    unseen = {word: prons for word, prons in dev.items() if word not in table}
    if not unseen:
        raise UserError(f"Every word of {dev_table} is in {train_table}. Hold some out for dev.")
    if len(unseen) < len(dev):
        log.info(f"{len(dev) - len(unseen):,} dev words are in train too, and are not scored.")
    return table | inflections(table) if target is Target.JUNCTURES else table, unseen


def _examples_of(table: Table, symbols: Symbols, path: Path) -> list[Example]:
    examples = list(make_examples(table, symbols))
    if not examples:
        raise UserError(f"{path} has no word that a model of these {symbols.target} can learn.")
    if left_out := sorted(table.keys() - {example.word for example in examples}):
        log.warning(
            f"Left out of {path}, for letters or phones that do not fit the model, "
            f"or for more than {MAX_LETTERS} letters: {first_few(left_out)}."
        )
    return examples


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
    prepare: Callable[[], list[Example]],
    epoch_size: int,
    dev: Table,
) -> None:
    """`prepare` may take minutes, so it is called only if there is training to do."""
    settings, device = config.training, choose_device(config.training.device)
    with experiment.claim(config, inputs, lambda: _is_finished(experiment, config)):
        if experiment.is_final or _is_finished(experiment, config):
            log.info("%s is up to date.", experiment.model)
            return
        examples = prepare()
        torch.manual_seed(seed_of(settings.seed, "weights"))
        model = G2pModel(config.model, symbols).to(device)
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
