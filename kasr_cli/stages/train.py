"""Stage 5: from a config, manifests and units to a finished model folder."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import torch

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.lang.folder import TOKENS, load_units
from kasr_cli.lang.kinds import Topology, UnitKind
from kasr_cli.manifests.manifest import CutRecord
from kasr_cli.models.description import WEIGHTS, TrainingSummary, read_description
from kasr_cli.models.device import choose_dtype, use_threads
from kasr_cli.models.folder import save_model
from kasr_cli.models.hybrid import HybridHead
from kasr_cli.models.model import SpeechModel
from kasr_cli.models.transducer import check_loss_library
from kasr_cli.models.whisper import WhisperFrontend
from kasr_cli.stages.staleness import check_is_fresh
from kasr_cli.training.config import Config
from kasr_cli.training.dev import AlignedDevSet, DevSet
from kasr_cli.training.distillation import Distillation
from kasr_cli.training.distributed import DistributedContext, init_distributed
from kasr_cli.training.examples import read_examples, with_unknown_units
from kasr_cli.training.experiment import Experiment
from kasr_cli.training.frozen_cache import FrozenCache
from kasr_cli.training.initialization import (
    feature_statistics,
    frames_by_unit,
    label_counts,
    start_from,
)
from kasr_cli.training.intermediate_ctc import IntermediateCtc
from kasr_cli.training.pretrained import check_size, load_whisper
from kasr_cli.training.task import AsrTask
from kasr_cli.training.trainer import Trainer
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash, remove, write_text
from kasr_cli.utils.seeds import seed_of
from kasr_cli.utils.stamps import digest

# What the frozen layers' output depends on.
_CACHE_KEYS = ("--train", "--init", "model.pretrained.")


def train(
    config: Config,
    folder: Path,
    manifests: Sequence[Path],
    dev_manifest: Path,
    lang: Path,
    init: Path | None = None,
    untranscribed: Path | None = None,
) -> None:
    experiment = Experiment(folder)
    with init_distributed(config.training.device) as dist, ExitStack() as held:
        config = _with_recorded_limit(config, experiment, dist)
        with dist.synchronized_errors():
            check_is_fresh(*manifests, dev_manifest, lang / TOKENS)
            training = Training(
                config, experiment, manifests, dev_manifest, lang, init, untranscribed, dist
            )
            has_steps = False
            if dist.is_main:
                held.enter_context(
                    experiment.claim(config, training.inputs, training.has_all_epochs)
                )
                has_steps = not experiment.is_final and training.set_up()
        # The main rank sends its config's hash for the others to check, or nothing if it is done.
        identity = digest([config, training.inputs]).encode()
        if main_identity := dist.broadcast(identity if has_steps else b""):
            with dist.synchronized_errors():
                if main_identity != identity:
                    raise UserError(f"Process {dist.rank} has another config or other cuts.")
                if not dist.is_main:
                    training.set_up()
            training.trainer.run()
        if dist.is_main:
            training.save_final_model()


def _with_recorded_limit(
    config: Config, experiment: Experiment, dist: DistributedContext
) -> Config:
    """An experiment keeps the longest utterance that it began with: 0.1.0's default was 40 s."""
    key = "max_utterance_seconds"
    with dist.synchronized_errors():
        recorded = experiment.recorded_setting(f"training.{key}") if dist.is_main else None
    (limit,) = dist.all_reduce_max(float(recorded or 0))
    if not limit or key in config.training.model_fields_set:
        return config
    return config.model_copy(update={"training": config.training.model_copy(update={key: limit})})


class Training:
    """One run of stage 5. It reads its inputs at once, and makes its model in `set_up`."""

    def __init__(
        self,
        config: Config,
        experiment: Experiment,
        manifests: Sequence[Path],
        dev_manifest: Path,
        lang: Path,
        init: Path | None,
        untranscribed: Path | None,
        dist: DistributedContext,
    ) -> None:
        check_loss_library(config.model.head)
        self._config, self._experiment, self._init, self._dist = config, experiment, init, dist
        self.units = units = load_units(lang)
        self.examples, self._skipped = read_examples(manifests, units, config, untranscribed)
        is_hybrid = config.model.topology is Topology.HYBRID
        self.dev = (AlignedDevSet if is_hybrid else DevSet)(dev_manifest, units, config.features)
        self._augmenter = Augmenter(config.augment.audio, config.training.seed)
        noises = self._augmenter.files
        self.inputs = {
            "--train": _cuts_digest(map(self.examples.row, range(len(self.examples)))),
            "--dev": _cuts_digest(self.dev.rows),
            "--lang": digest([units.kind.value, *units.symbols]),
            "augment.audio": digest((file.name, file.stat().st_size) for file in noises),
        }
        if is_hybrid:
            aligned = (np.append(one.labels, np.asarray(one.ends)) for one in self.examples)
            self.inputs["the alignment"] = digest(one.tobytes() for one in aligned)
        elif units.kind is UnitKind.PHONE:
            self.inputs["lexicon.txt"] = digest(one.labels.tobytes() for one in self.examples)
        if init:
            read_description(init)
            self.inputs["--init"] = str(content_hash(init / WEIGHTS))

    def has_all_epochs(self) -> bool:
        return (
            read_description(self._experiment.model).trained.epochs >= self._config.training.epochs
        )

    def set_up(self) -> bool:
        """Make the model and its trainer, and tell whether any step is left to take."""
        config, experiment, dist = self._config, self._experiment, self._dist
        examples, pretrained = self.examples, config.model.pretrained
        torch.manual_seed(seed_of(config.training.seed, "weights"))
        model = SpeechModel(config.model, config.features, len(self.units)).to(dist.device)
        use_threads(None, model.parameter_count)
        self.model, self._parameters = model, model.parameter_count
        cache, distillation, shares = None, None, {}
        if pretrained and isinstance(model.frontend, WhisperFrontend):
            shares = model.frontend.learning_rate_shares()
            if pretrained.is_cached:
                cache = FrozenCache(experiment.frozen, examples, pretrained.width)
            if config.distillation.weight:
                teacher = config.distillation.teacher or pretrained.source
                distillation = Distillation(teacher, model.frontend.pretrained)
                # As a part of the model it is optimised and checkpointed, until that is saved.
                model.to_teacher = distillation.projection
                shares |= dict.fromkeys(model.to_teacher.parameters(), max(shares.values()))
        if config.training.intermediate_ctc:
            width = config.model.encoder.width
            model.intermediate_ctc = IntermediateCtc(self.units, width).to(dist.device)
        self.task = AsrTask(
            model, config, examples, self._augmenter, self.dev, cache, distillation, dist
        )
        self.trainer = Trainer(model, config.training, self.task, experiment, dist, shares)
        if not dist.is_main:
            if cache and not cache.path.exists():
                raise UserError(f"{cache.path} must be on a disk that all the machines share.")
            return True
        if not self.trainer.progress.step:
            if any(key.startswith(_CACHE_KEYS) for key in experiment.changes(config, self.inputs)):
                remove(experiment.frozen)  # It is left from another training.
            self._initialize()
        if self.trainer.finished:
            return False
        experiment.record(config, self.inputs)
        self._report_data()
        if cache and isinstance(model.frontend, WhisperFrontend):
            dtype = choose_dtype(config.training.precision, dist.device)
            cache.fill(model.frontend.pretrained, dtype)
        return True

    def _initialize(self) -> None:
        model, config = self.model, self._config
        if self._init:
            start_from(model, self.units, self._init)
        elif isinstance(model.frontend, WhisperFrontend):
            assert config.model.pretrained
            check_size(config.model.pretrained)
            load_whisper(model.frontend.pretrained, config.model.pretrained.source)
        elif config.model.frontend.normalization == "global":
            model.frontend.set_statistics(*feature_statistics(self.examples, config))
        if isinstance(model.head, HybridHead):
            model.head.set_priors(frames_by_unit(self.examples, config, len(self.units)))

    def _report_data(self) -> None:
        examples, skipped, listing = self.examples, self._skipped, self._experiment.skipped
        hours = sum(examples.seconds) / 3600
        log.info(f"{self._parameters:,} parameters; {len(examples):,} utterances, {hours:.2f} h")
        if bare := np.dot(examples.seconds, np.logical_not(examples.transcribed)):
            log.info(f"Of those, {bare / 3600:.2f} h have no text, and serve only distillation.")
        write_text(listing, "".join(f"{name} {why}\n" for name, why in skipped.items()))
        if skipped:
            log.warning(
                f"{len(skipped):,} left out as too short for their labels, too long or unusable: "
                f"{first_few(list(skipped))}. The list is in {listing}."
            )
        counts = Counter(map(examples.id, range(len(examples))))
        if repeated := [name for name, count in counts.items() if count > 1]:
            log.warning(
                f"Several --train manifests hold {first_few(repeated)}, and each is trained on. "
                "Stage 3's manifest has the clean cuts already."
            )
        if unknown := with_unknown_units(examples):
            log.warning(
                f"The lang folder lacks characters of {first_few(unknown)}, so the model will not "
                "write those. Make it from all the training manifests."
            )

    def save_final_model(self) -> None:
        """Write the model folder, unless it is of this very step."""
        experiment = self._experiment
        remove(experiment.frozen)
        # Without a checkpoint the model is final, and no trainer was made.
        if experiment.is_final or _steps_of(experiment) == self.trainer.progress.step:
            log.info("%s is up to date.", experiment.model)
            return
        (error, averaged), state = self.trainer.average_checkpoints(), self.trainer.progress
        if (scale := self._config.training.prior_scale) and self.model.ctc:
            self.model.ctc.divide_by_prior(label_counts(self.examples, len(self.units)), scale)
            error = self.dev.error(self.model)
            log.info("Divided by the labels' prior: %s", self.dev.metric.describe(error))
        metric = self.dev.metric
        final, *by_epoch = (round(metric.of(one), 2) for one in (error, *state.dev_errors))
        summary = TrainingSummary(
            epochs=state.epochs,
            steps=state.step,
            minutes=round(state.seconds / 60, 2),
            averaged=averaged,
            dev_cer=None if metric.is_accuracy else final,
            dev_frame_accuracy=final if metric.is_accuracy else None,
            dev_by_epoch=by_epoch,
        )
        self.model.drop_training_layers()
        save_model(self.model, self.units, summary, experiment.model)


def _cuts_digest(rows: Iterable[CutRecord]) -> str:
    """Without paths, so that a moved work folder resumes. Storage keys tell features apart."""
    return digest((row.id, row.duration, row.text, row.storage_key) for row in rows)


def _steps_of(experiment: Experiment) -> int | None:
    return read_description(experiment.model).trained.steps if experiment.has_model else None
