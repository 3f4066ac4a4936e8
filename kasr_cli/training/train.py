"""Stage 5: from a config, manifests and units to a finished model folder."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.console import log, some_of
from kasr_cli.corpora.manifest import Row
from kasr_cli.files import remove, write_text
from kasr_cli.lang.folder import load_units
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import Units
from kasr_cli.models.description import WEIGHTS, TrainingSummary, read_description
from kasr_cli.models.device import choose_device, choose_dtype
from kasr_cli.models.folder import save_model
from kasr_cli.models.libraries import check_loss_library
from kasr_cli.models.model import SpeechModel
from kasr_cli.models.whisper import WhisperFrontend
from kasr_cli.seeds import seed_of
from kasr_cli.stamps import content_hash, digest
from kasr_cli.training.batches import Batch, feature_statistics
from kasr_cli.training.config import Config
from kasr_cli.training.dev import DevSet
from kasr_cli.training.examples import Example, read_examples, with_unknown_units
from kasr_cli.training.experiment import Experiment
from kasr_cli.training.frozen import FrozenCache
from kasr_cli.training.loop import Trainer
from kasr_cli.training.speech import SpeechCourse
from kasr_cli.training.starting import load_whisper, start_from


def train(
    config: Config,
    folder: Path,
    manifests: Sequence[Path],
    dev_manifest: Path,
    lang: Path,
    init: Path | None = None,
) -> None:
    check_loss_library(config.model.head)
    units = load_units(lang)
    examples, skipped = read_examples(manifests, units, config)
    dev = DevSet(dev_manifest, units, config.features)
    device = choose_device(config.training.device)
    augmenter = Augmenter(config.augment.audio, config.training.seed)
    inputs = {
        "--train": _content_hash(example.row for example in examples),
        "--dev": _content_hash(dev.rows),
        "--lang": digest([units.kind.value, *units.symbols]),
        "augment.audio": digest((file.name, file.stat().st_size) for file in augmenter.files),
    }
    if units.kind is UnitKind.PHONE:
        inputs["lexicon.txt"] = digest(example.labels.tobytes() for example in examples)
    if init:
        read_description(init)
        inputs["--init"] = str(content_hash(init / WEIGHTS))
    experiment, pretrained = Experiment(folder), config.model.pretrained
    with experiment.claim(config, inputs):
        if not experiment.is_final:
            torch.manual_seed(seed_of(config.training.seed, "weights"))
            model = SpeechModel(config.model, config.features, len(units)).to(device)
            cache = None
            if pretrained and pretrained.cache:
                cache = FrozenCache(experiment.frozen, examples, pretrained.width)
            course = SpeechCourse(model, config, examples, augmenter, dev, cache)
            share = pretrained.learning_rate_share if pretrained else 1
            trainer = Trainer(model, config.training, course, experiment, share)
            if not trainer.progress.step:
                remove(experiment.frozen)  # A run that was killed may have left another's.
                _initialize(model, units, config, examples, init)
            if not trainer.finished:
                experiment.record(config, inputs)
                _report_data(model, examples, skipped, experiment)
                if cache and isinstance(model.frontend, WhisperFrontend):
                    dtype = choose_dtype(config.training.precision, device)
                    cache.fill(model.frontend.pretrained, dtype)
                trainer.run()
                remove(experiment.frozen)
            if _steps_of(experiment.model) != trainer.progress.step:
                _save(model, units, trainer, experiment)
                return
        log.info("%s is up to date.", experiment.model)


def _initialize(
    model: SpeechModel, units: Units, config: Config, examples: Sequence[Example], init: Path | None
) -> None:
    if init:
        start_from(model, units, init)
    elif isinstance(model.frontend, WhisperFrontend):
        assert config.model.pretrained
        load_whisper(model.frontend.pretrained, config.model.pretrained)
    elif config.model.frontend.normalization == "global":
        model.frontend.set_statistics(*feature_statistics(examples, config))


def _content_hash(rows: Iterable[Row]) -> str:
    """Without paths, so that a moved work folder resumes. Storage keys tell features apart."""
    return digest(
        (row.id, row.duration, row.text, (row.fields().get("features") or {}).get("storage_key"))
        for row in rows
    )


def _steps_of(model_folder: Path) -> int | None:
    return read_description(model_folder).trained.steps if model_folder.exists() else None


def _report_data(
    model: SpeechModel, examples: Sequence[Example], skipped: dict[str, str], experiment: Experiment
) -> None:
    hours = sum(example.row.duration for example in examples) / 3600
    log.info(f"{model.parameter_count:,} parameters; {len(examples):,} utterances, {hours:.2f} h")
    write_text(experiment.skipped, "".join(f"{name} {why}\n" for name, why in skipped.items()))
    if skipped:
        log.warning(
            f"{len(skipped):,} left out as too short for their labels, or too long: "
            f"{some_of(list(skipped))}. The list is in {experiment.skipped}."
        )
    counts = Counter(example.row.id for example in examples)
    if repeated := [name for name, count in counts.items() if count > 1]:
        log.warning(
            f"Several --train manifests hold {some_of(repeated)}, and each is trained on. "
            "Stage 3's manifest has the clean cuts already."
        )
    if unknown := with_unknown_units(examples):
        log.warning(
            f"The lang folder lacks characters of {some_of(unknown)}, so the model will not "
            "write those. Make it from all the training manifests."
        )


def _save(
    model: SpeechModel, units: Units, trainer: Trainer[Batch], experiment: Experiment
) -> None:
    cer, averaged = trainer.load_best()
    summary = TrainingSummary(
        epochs=trainer.progress.epochs,
        steps=trainer.progress.step,
        minutes=round(trainer.progress.seconds / 60, 2),
        averaged=averaged,
        dev_cer=round(cer, 2),
    )
    save_model(model, units, summary, experiment.model)
