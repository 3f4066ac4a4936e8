"""From a table to a G2P model: by the table alone, or as the student of an ensemble."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from kasr_cli.console import log, some_of
from kasr_cli.distillation.config import G2pConfig
from kasr_cli.distillation.course import G2pCourse
from kasr_cli.distillation.folder import save_model
from kasr_cli.distillation.inflections import inflections
from kasr_cli.distillation.lessons import Lesson, find_symbols, make_lessons
from kasr_cli.distillation.model import G2pModel
from kasr_cli.distillation.teachers import Teachers
from kasr_cli.distillation.unlabeled import most_alike
from kasr_cli.errors import UserError
from kasr_cli.files import read_text
from kasr_cli.g2p.description import Summary, Symbols, read_description
from kasr_cli.g2p.kinds import Level, Target
from kasr_cli.g2p.spelling import MOST_LETTERS, Speller
from kasr_cli.g2p.table import Table, read_table
from kasr_cli.models.device import choose_device
from kasr_cli.seeds import seed_of
from kasr_cli.stamps import digest
from kasr_cli.training.experiment import Experiment
from kasr_cli.training.loop import Trainer
from kasr_cli.training.team import Team


def train(config: G2pConfig, folder: Path, train_table: Path, dev_table: Path) -> None:
    table, dev = _read_tables(train_table, dev_table, config.target)
    symbols = find_symbols(table, config.target, train_table)
    lessons = _lessons_of(table, symbols, train_table)
    inputs = _inputs(table, dev)
    _run(config, Experiment(folder), inputs, symbols, lambda: lessons, len(lessons), dev)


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
    lessons = _lessons_of(table, symbols, train_table)
    candidates = _candidates(unlabeled, symbols, table | dev) if unlabeled else []

    def lessons_by_teachers(words: Sequence[str]) -> list[Lesson]:
        return list(make_lessons(teachers.label(words), symbols)) if words else []

    def prepare() -> list[Lesson]:
        extra = lessons_by_teachers(most_alike(candidates, table, settings.unlabeled_words))
        if settings.level is Level.SEQUENCE:
            return lessons_by_teachers(list({lesson.word for lesson in lessons})) + extra
        return teachers.teach(lessons, settings.weight) + teachers.teach(extra, 1)

    inputs = _inputs(table, dev, teachers.identity, candidates)
    _run(config, Experiment(folder), inputs, symbols, prepare, len(lessons), dev)


def _inputs(
    table: Table, dev: Table, teachers: str = "", unlabeled: Sequence[str] = ()
) -> dict[str, str]:
    tables = {"--train": digest(table.items()), "--dev": digest(dev.items())}
    return tables | {"--teacher": teachers, "--unlabeled": digest(unlabeled)}


def _read_tables(train_table: Path, dev_table: Path, target: Target) -> tuple[Table, Table]:
    table, dev = read_table(train_table), read_table(dev_table)
    unseen = {word: said for word, said in dev.items() if word not in table}
    if not unseen:
        raise UserError(f"Every word of {dev_table} is in {train_table}. Hold some out for dev.")
    if len(unseen) < len(dev):
        log.info(f"{len(dev) - len(unseen):,} dev words are in train too, and are not scored.")
    return table | inflections(table) if target is Target.JUNCTURES else table, unseen


def _lessons_of(table: Table, symbols: Symbols, path: Path) -> list[Lesson]:
    lessons = list(make_lessons(table, symbols))
    if not lessons:
        raise UserError(f"{path} has no word that a model of these {symbols.target} can learn.")
    if left_out := sorted(table.keys() - {lesson.word for lesson in lessons}):
        log.warning(
            f"Left out of {path}, for letters or phones that do not fit the model, "
            f"or for more than {MOST_LETTERS} letters: {some_of(left_out)}."
        )
    return lessons


def _candidates(path: Path, symbols: Symbols, labelled: Table) -> list[str]:
    speller = Speller(symbols.letters, symbols.target)
    every = dict.fromkeys(speller.words_in(read_text(path).lower()))
    words = [word for word in every if word not in labelled and speller.can_read(word)]
    if not words:
        raise UserError(f"{path} has no new word in the teachers' letters.")
    return words


def _run(
    config: G2pConfig,
    experiment: Experiment,
    inputs: dict[str, str],
    symbols: Symbols,
    prepare: Callable[[], list[Lesson]],
    epoch_size: int,
    dev: Table,
) -> None:
    """`prepare` may take minutes, so it is called only if there is training to do."""
    settings, device = config.training, choose_device(config.training.device)
    with experiment.claim(config, inputs, lambda: _is_finished(experiment, config)):
        if experiment.is_final or _is_finished(experiment, config):
            log.info("%s is up to date.", experiment.model)
            return
        lessons = prepare()
        torch.manual_seed(seed_of(settings.seed, "weights"))
        model = G2pModel(config.model, symbols).to(device)
        parameters = sum(weights.numel() for weights in model.parameters())
        course = G2pCourse(model, settings, lessons, epoch_size, dev)
        trainer = Trainer(model, settings, course, experiment, Team(device))
        if not trainer.finished:
            experiment.record(config, inputs)
            log.info(f"{parameters:,} parameters; {len(lessons):,} pronunciations")
            trainer.run()
        wer, _ = trainer.load_best()
        summary = Summary(
            parameters=parameters,
            epochs=trainer.progress.epochs,
            steps=trainer.progress.step,
            minutes=round(trainer.progress.seconds / 60, 2),
            dev_wer=round(wer, 2),
        )
        save_model(model, summary, experiment.model)


def _is_finished(experiment: Experiment, config: G2pConfig) -> bool:
    if not experiment.model.exists():
        return False
    trained, limit = read_description(experiment.model).trained, config.training.max_minutes
    return trained.epochs >= config.training.epochs or trained.minutes >= round(limit or 1e9, 2)
