"""The one training loop."""

from collections.abc import Sequence
from time import monotonic

import torch
from torch.utils.tensorboard import SummaryWriter

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.console import log, progress, some_of
from kasr_cli.errors import UserError
from kasr_cli.models.ctc import Lesson
from kasr_cli.models.device import has_native_bfloat16
from kasr_cli.models.folder import copy_weights
from kasr_cli.models.model import SpeechModel
from kasr_cli.parallel import usable_cores
from kasr_cli.seeds import seed_of
from kasr_cli.training.batches import Batch, Epoch, feature_statistics
from kasr_cli.training.checkpoints import Progress
from kasr_cli.training.config import Config
from kasr_cli.training.dev import DevSet
from kasr_cli.training.examples import Example
from kasr_cli.training.experiment import Experiment
from kasr_cli.training.optimizers import learning_rate, make_optimizers
from kasr_cli.training.sampler import draw_chunk_ms

_STEPS_PER_LOG = 20
_MOST_BAD_STEPS_IN_A_ROW = 10
_MOST_WORKERS = 8


class Trainer:
    """Takes a model from the experiment's last checkpoint, or from the start, to its limit."""

    def __init__(
        self,
        model: SpeechModel,
        config: Config,
        examples: Sequence[Example],
        augmenter: Augmenter,
        dev: DevSet,
        experiment: Experiment,
    ) -> None:
        self._model, self._config, self._examples, self._dev = model, config, examples, dev
        self._settings = settings = config.training
        self._experiment, self._checkpoints = experiment, experiment.checkpoints
        self._augmenter = augmenter
        self._device = next(model.parameters()).device
        fast = settings.precision == "auto" and has_native_bfloat16(self._device)
        self._dtype = torch.bfloat16 if fast or settings.precision == "bfloat16" else torch.float32
        self._optimizers = make_optimizers(model, settings, self._dtype)
        self._total_steps = settings.epochs * len(self._epoch(1))
        self._bad_steps = 0
        if self._checkpoints.last.exists():
            self.progress = self._checkpoints.restore(model, self._optimizers)
        else:
            self.progress = Progress()
            if config.model.frontend.normalization == "global":
                model.frontend.set_statistics(*feature_statistics(examples, config))

    @property
    def finished(self) -> bool:
        return self.progress.epochs >= self._settings.epochs or self._out_of_time

    @property
    def _out_of_time(self) -> bool:
        limit = self._settings.max_minutes
        return limit is not None and self.progress.seconds >= 60 * limit

    @property
    def _workers(self) -> int:
        if self._settings.workers is not None:
            return self._settings.workers
        # On the CPU, a loader process would only take a core from the model.
        return 0 if self._device.type == "cpu" else min(_MOST_WORKERS, usable_cores() - 1)

    def _epoch(self, number: int) -> Epoch:
        return Epoch(self._examples, self._config, self._augmenter, number)

    def run(self) -> None:
        state = self.progress
        start = f"Resuming at step {state.step:,}" if state.step else "Training"
        log.info("%s on %s in %s", start, self._device, str(self._dtype).removeprefix("torch."))
        self._began = monotonic() - state.seconds
        self._saved = monotonic()
        # What a killed run logged after its last checkpoint is dropped from the charts.
        with SummaryWriter(str(self._experiment.tensorboard), purge_step=state.step + 1) as board:
            while not self.finished:
                self._run_epoch(board)
        if state.epochs < self._settings.epochs:
            log.info(
                "Stopped by the limit of %g minutes. Raise training.max_minutes to go on.",
                self._settings.max_minutes,
            )

    def _run_epoch(self, board: SummaryWriter) -> None:
        state, settings = self.progress, self._settings
        number = state.epochs + 1
        epoch = self._epoch(number)
        losses = []
        self._model.train()
        with progress(f"Epoch {number}/{settings.epochs}", len(epoch), state.batch) as advance:
            for batch in epoch.batches(state.batch, self._workers, self._device):
                state.step += 1
                rate = learning_rate(settings, state.step, self._total_steps)
                if (loss := self._step(batch, rate, epoch.consistency)) is not None:
                    losses.append(loss)
                    if state.step == 1 or state.step % _STEPS_PER_LOG == 0:
                        board.add_scalar("train/loss", loss, state.step)
                        board.add_scalar("train/learning_rate", rate, state.step)
                state.batch += 1
                state.seconds = monotonic() - self._began
                advance(1)
                if state.batch == len(epoch):
                    continue
                due = monotonic() - self._saved >= 60 * settings.checkpoint_minutes
                if due or self._out_of_time:
                    self._save()
                if self._out_of_time:
                    return

        cer = self._dev.cer(self._model)
        state.dev_cers.append(cer)
        state.batch = 0
        self._checkpoints.save_epoch(number, copy_weights(self._model))
        self._save()
        self._checkpoints.keep_best(state, settings.average)
        board.add_scalar("dev/cer", cer, state.step)
        board.flush()
        loss = sum(losses) / len(losses) if losses else float("nan")
        line = (
            f"Epoch {number}/{settings.epochs}: loss {loss:.3f}, dev CER {cer:.2f}%, "
            f"{state.step:,} steps, {state.seconds / 60:.1f} min"
        )
        log.info(line)
        with self._experiment.log.open("a", encoding="utf-8") as file:
            print(line, file=file)

    def _step(self, batch: Batch, rate: float, consistency: float) -> float | None:
        """One update, and its loss for each label; None if it had to be skipped."""
        # Dropout follows from the step, so a checkpoint needs no generator state.
        model, settings, step = self._model, self._settings, self.progress.step
        torch.manual_seed(seed_of(settings.seed, step))
        chunk_ms = draw_chunk_ms(model.config.streaming, settings.seed, step)
        chunking = model.chunking(chunk_ms) if chunk_ms else None
        warmth = min(1, step / settings.warmup_steps)
        lesson = Lesson(batch.labels, batch.label_lengths, consistency, warmth)
        with torch.autocast(self._device.type, torch.bfloat16, self._dtype is torch.bfloat16):
            encoded, _ = model.encode(
                batch.features, batch.lengths, chunking=chunking, masked=batch.masked
            )
            loss = model.head.loss(*encoded, lesson)
        loss = loss / batch.label_lengths.sum().clamp(min=1)
        model.zero_grad()
        torch.autograd.backward(loss)
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), settings.clip_norm, foreach=True)
        if not torch.isfinite(loss + norm):
            self._skip(batch)
            return None
        self._bad_steps = 0
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate
            optimizer.step()
        return loss.item()

    def _skip(self, batch: Batch) -> None:
        self._bad_steps += 1
        step = self.progress.step
        log.warning("Step %d is skipped: it is not finite for %s.", step, some_of(batch.ids))
        if self._bad_steps >= _MOST_BAD_STEPS_IN_A_ROW:
            raise UserError(
                f"Training has diverged: {self._bad_steps} steps in a row were not finite. "
                "Lower training.learning_rate, and train in another folder."
            )

    def _save(self) -> None:
        self.progress.seconds = monotonic() - self._began
        self._checkpoints.save(self._model, self._optimizers, self.progress)
        self._saved = monotonic()
