"""The one training loop."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, nullcontext
from time import monotonic
from typing import Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn

from kasr_cli.console import log, progress, some_of
from kasr_cli.errors import UserError
from kasr_cli.interrupts import StopRequest
from kasr_cli.models.device import choose_dtype, computing_in
from kasr_cli.models.folder import copy_weights
from kasr_cli.seeds import seed_of
from kasr_cli.training.checkpoints import Progress, average, pack, unpack
from kasr_cli.training.config import LoopConfig
from kasr_cli.training.experiment import Experiment
from kasr_cli.training.journal import Journal, Measure
from kasr_cli.training.optimizers import learning_rate, make_optimizers
from kasr_cli.training.team import Team

_MOST_BAD_STEPS_IN_A_ROW = 10


class _Named(Protocol):
    @property
    def ids(self) -> list[str]: ...


Batch = TypeVar("Batch", bound=_Named)


class Course(Protocol[Batch]):
    """What a model is taught, and how it is examined."""

    measure: Measure

    def begin_epoch(self, number: int) -> int:
        """Plan an epoch, and count its steps."""

    def batches(self, start: int) -> Generator[list[Batch], None, None]:
        """For each step from there on, this process's parts of its batch."""

    def one_by_one(self, number: int) -> Iterable[Batch]:
        """Each example of a step's batch, by itself."""

    def loss(self, batch: Batch, step: int) -> Tensor:
        """The parts' losses add up to the whole batch's, for each label."""

    def dev_error(self) -> float: ...


class Trainer(Generic[Batch]):
    """Takes a model from the experiment's last checkpoint, or from the start, to its limit."""

    def __init__(
        self,
        model: nn.Module,
        settings: LoopConfig,
        course: Course[Batch],
        experiment: Experiment,
        team: Team,
        pretrained_share: float = 1,
    ) -> None:
        self._model, self._settings, self._course, self._team = model, settings, course, team
        self._experiment, self._checkpoints = experiment, experiment.checkpoints
        self._learning = [one for one in model.parameters() if one.requires_grad]
        self._dtype = choose_dtype(settings.precision, team.device)
        self._optimizers = make_optimizers(model, settings, self._dtype, pretrained_share)
        self._total_steps = settings.epochs * course.begin_epoch(1)
        self._bad_steps = 0
        self.progress = Progress()
        if team.leads and self._checkpoints.last.exists():
            self.progress = self._checkpoints.restore(model, self._optimizers)

    @property
    def finished(self) -> bool:
        return self.progress.epochs >= self._settings.epochs or self._out_of_time

    @property
    def _out_of_time(self) -> bool:
        limit = self._settings.max_minutes
        return limit is not None and self.progress.seconds >= 60 * limit

    def run(self) -> None:
        team, settings, step = self._team, self._settings, self.progress.step
        start = f"Resuming at step {step:,}" if step else "Training"
        where = f"{team.device.type} in {str(self._dtype).removeprefix('torch.')}"
        log.info(f"{start} on {where}" + f", in {team.size} processes" * (team.size > 1))
        self._began = monotonic() - self.progress.seconds
        self._saved = monotonic()
        writing = Journal(self._experiment, self._course.measure, step) if team.leads else None
        with StopRequest() as stop, writing or nullcontext() as journal:
            self._follow_leader()
            while not self.finished:
                self._run_epoch(journal, stop)
                self._follow_leader()
        if stop.signal:
            raise SystemExit(128 + stop.signal)
        if self.progress.epochs < settings.epochs:
            log.info(
                "Stopped by the limit of %g minutes. Raise training.max_minutes to go on.",
                settings.max_minutes,
            )

    def _follow_leader(self) -> None:
        """So the others need no checkpoint files, and no rounding can set them apart for long."""
        if self._team.size == 1:
            return
        if self._team.leads:
            self._team.from_leader(pack(self._model, self._optimizers, self.progress))
        else:
            self.progress = unpack(self._team.from_leader(b""), self._model, self._optimizers)

    def _run_epoch(self, journal: Journal | None, stop: StopRequest) -> None:
        state, settings, team = self.progress, self._settings, self._team
        number = state.epochs + 1
        steps = self._course.begin_epoch(number)
        self._model.train()
        with (
            progress(f"Epoch {number}/{settings.epochs}", steps, state.batch) as advance,
            closing(self._course.batches(state.batch)) as batches,
        ):
            for parts in batches:
                state.step += 1
                rate = learning_rate(settings, state.step, self._total_steps)
                if (loss := self._step(parts, rate)) is None:
                    self._skip(journal)
                elif journal:
                    journal.note_step(state.step, loss, rate)
                state.batch += 1
                advance(1)
                # All must stop at one step, so they go by the leader's clock and anyone's signal.
                seconds = monotonic() - self._began if team.leads else 0
                state.seconds, signal = team.highest(seconds, stop.signal)
                due = monotonic() - self._saved >= 60 * settings.checkpoint_minutes
                # Before dev is scored too, which may take longer than a scheduler waits.
                if due or signal or self._out_of_time or state.batch == steps:
                    self._save()
                if signal:
                    log.info(f"Saved at step {state.step:,}. The same command goes on from there.")
                    team.highest(0)  # torchrun kills the leader soon after another has ended.
                    raise SystemExit(128 + int(signal))
                if self._out_of_time and state.batch < steps:
                    return
        if journal:
            self._end_epoch(number, journal)

    def _end_epoch(self, number: int, journal: Journal) -> None:
        state = self.progress
        state.dev_errors.append(self._course.dev_error())
        state.batch = 0
        self._checkpoints.save_epoch(number, copy_weights(self._model))
        self._save()
        self._checkpoints.keep_best(state, self._settings.average)
        journal.note_epoch(state, self._settings.epochs)

    def _backward(self, parts: Sequence[Batch]) -> Tensor:
        """Fresh gradients for these parts, and their loss."""
        team, step = self._team, self.progress.step
        self._model.zero_grad()
        total = torch.zeros((), device=team.device)
        for turn, part in enumerate(parts):
            # Dropout follows from the step, so a checkpoint needs no generator state.
            place = turn * team.size + team.rank
            torch.manual_seed(seed_of(self._settings.seed, step) ^ place)
            with computing_in(self._dtype, team.device):
                loss = self._course.loss(part, step)
            torch.autograd.backward(loss)
            total += loss.detach()
        return total

    def _clip_if_finite(self, loss: Tensor) -> bool:
        norm = nn.utils.clip_grad_norm_(self._learning, self._settings.clip_norm, foreach=True)
        return bool(torch.isfinite(loss + norm))

    def _step(self, parts: Sequence[Batch], rate: float) -> float | None:
        """One update, and its loss; None if it had to be skipped."""
        loss = self._team.add_up(self._learning, self._backward(parts))
        if not self._clip_if_finite(loss):
            return None
        self._bad_steps = 0
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate * group.get("share", 1)
            optimizer.step()
        return loss.item()

    def _skip(self, journal: Journal | None) -> None:
        self._bad_steps += 1
        if journal:
            is_sound = {
                one.ids[0]: self._clip_if_finite(self._backward([one]))
                for one in self._course.one_by_one(self.progress.batch)
            }
            guilty = [name for name, sound in is_sound.items() if not sound] or list(is_sound)
            line = f"Step {self.progress.step} is skipped: it is not finite for"
            log.warning("%s %s.", line, some_of(guilty, 5))
            journal.write(f"{line} {' '.join(guilty)}")
        if self._bad_steps >= _MOST_BAD_STEPS_IN_A_ROW:
            with self._team.failing_as_one():
                raise UserError(
                    f"Training has diverged: {self._bad_steps} steps in a row were not finite. "
                    "Lower training.learning_rate, and train in another folder."
                )

    def _save(self) -> None:
        if self._team.leads:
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
        log.info("%s: %s, %s", self._experiment.model, source, course.measure.describe(error))
        return error, averaged
