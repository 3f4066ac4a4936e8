"""The one training loop."""

from collections.abc import Iterable
from time import monotonic
from typing import Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter

from kasr_cli.console import log, progress, some_of
from kasr_cli.errors import UserError
from kasr_cli.models.device import choose_dtype, computing_in
from kasr_cli.models.folder import copy_weights
from kasr_cli.seeds import seed_of
from kasr_cli.training.checkpoints import Progress, average
from kasr_cli.training.config import LoopConfig
from kasr_cli.training.experiment import Experiment
from kasr_cli.training.optimizers import learning_rate, make_optimizers

_STEPS_PER_LOG = 20
_MOST_BAD_STEPS_IN_A_ROW = 10


class _Named(Protocol):
    @property
    def ids(self) -> list[str]: ...


Batch = TypeVar("Batch", bound=_Named)


class Course(Protocol[Batch]):
    """What a model is taught, and how it is examined."""

    measure: str

    def begin_epoch(self, number: int) -> int:
        """Plan an epoch, and count its batches."""

    def batches(self, start: int) -> Iterable[Batch]: ...

    def loss(self, batch: Batch, step: int) -> Tensor:
        """For each label."""

    def dev_error(self) -> float: ...


class Trainer(Generic[Batch]):
    """Takes a model from the experiment's last checkpoint, or from the start, to its limit."""

    def __init__(
        self,
        model: nn.Module,
        settings: LoopConfig,
        course: Course[Batch],
        experiment: Experiment,
        pretrained_share: float = 1,
    ) -> None:
        self._model, self._settings, self._course = model, settings, course
        self._experiment, self._checkpoints = experiment, experiment.checkpoints
        self._device = next(model.parameters()).device
        self._dtype = choose_dtype(settings.precision, self._device)
        self._optimizers = make_optimizers(model, settings, self._dtype, pretrained_share)
        self._total_steps = settings.epochs * course.begin_epoch(1)
        self._bad_steps = 0
        self.progress = Progress()
        if self._checkpoints.last.exists():
            self.progress = self._checkpoints.restore(model, self._optimizers)

    @property
    def finished(self) -> bool:
        return self.progress.epochs >= self._settings.epochs or self._out_of_time

    @property
    def _out_of_time(self) -> bool:
        limit = self._settings.max_minutes
        return limit is not None and self.progress.seconds >= 60 * limit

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
        state, settings, course = self.progress, self._settings, self._course
        number = state.epochs + 1
        steps = course.begin_epoch(number)
        losses = []
        self._model.train()
        with progress(f"Epoch {number}/{settings.epochs}", steps, state.batch) as advance:
            for batch in course.batches(state.batch):
                state.step += 1
                rate = learning_rate(settings, state.step, self._total_steps)
                if (loss := self._step(batch, rate)) is not None:
                    losses.append(loss)
                    if state.step == 1 or state.step % _STEPS_PER_LOG == 0:
                        board.add_scalar("train/loss", loss, state.step)
                        board.add_scalar("train/learning_rate", rate, state.step)
                state.batch += 1
                state.seconds = monotonic() - self._began
                advance(1)
                if state.batch == steps:
                    continue
                due = monotonic() - self._saved >= 60 * settings.checkpoint_minutes
                if due or self._out_of_time:
                    self._save()
                if self._out_of_time:
                    return

        error = course.dev_error()
        state.dev_errors.append(error)
        state.batch = 0
        self._checkpoints.save_epoch(number, copy_weights(self._model))
        self._save()
        self._checkpoints.keep_best(state, settings.average)
        board.add_scalar(f"dev/{course.measure.lower()}", error, state.step)
        board.flush()
        loss = sum(losses) / len(losses) if losses else float("nan")
        line = (
            f"Epoch {number}/{settings.epochs}: loss {loss:.3f}, "
            f"dev {course.measure} {error:.2f}%, {state.step:,} steps, {state.seconds / 60:.1f} min"
        )
        log.info(line)
        with self._experiment.log.open("a", encoding="utf-8") as file:
            print(line, file=file)

    def _step(self, batch: Batch, rate: float) -> float | None:
        """One update, and its loss; None if it had to be skipped."""
        # Dropout follows from the step, so a checkpoint needs no generator state.
        model, settings, step = self._model, self._settings, self.progress.step
        torch.manual_seed(seed_of(settings.seed, step))
        with computing_in(self._dtype, self._device):
            loss = self._course.loss(batch, step)
        model.zero_grad()
        torch.autograd.backward(loss)
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), settings.clip_norm, foreach=True)
        if not torch.isfinite(loss + norm):
            self._skip(batch)
            return None
        self._bad_steps = 0
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate * group.get("share", 1)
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

    def load_best(self) -> tuple[float, int]:
        """Give the model the average of the best epochs, or the best one if dev prefers it.

        Returns its dev error, and the number of checkpoints in it.
        """
        model, course, checkpoints = self._model, self._course, self._checkpoints
        epochs = checkpoints.ranked_epochs(self.progress)
        scored = [(self.progress.dev_errors[n - 1], checkpoints.load_epoch(n)) for n in epochs]
        if self.progress.batch or not scored:
            # The time limit fell inside an epoch, whose weights are on no list yet.
            scored.insert(0, (course.dev_error(), copy_weights(model)))
        scored = sorted(scored, key=lambda pair: pair[0])[: self._settings.average]
        model.load_state_dict(average([weights for _, weights in scored]))
        error, averaged = course.dev_error(), len(scored)
        if scored[0][0] < error:
            error, averaged = scored[0][0], 1
            model.load_state_dict(scored[0][1])
        source = f"the average of {averaged} checkpoints" if averaged > 1 else "the best checkpoint"
        log.info("%s: %s, dev %s %.2f%%", self._experiment.model, source, course.measure, error)
        return error, averaged
