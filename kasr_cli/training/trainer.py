"""The one training loop, with checkpoints, resuming and checkpoint averaging."""

from collections.abc import Generator, Iterable, Mapping
from contextlib import closing, nullcontext
from time import monotonic
from typing import Generic, Protocol, TypeVar

from torch import Tensor, nn

from kasr_cli.models.folder import copy_weights
from kasr_cli.training.checkpoints import Progress, average, pack, unpack
from kasr_cli.training.config import LoopConfig
from kasr_cli.training.distributed import DistributedContext
from kasr_cli.training.experiment import Experiment
from kasr_cli.training.logger import Metric, TrainLogger
from kasr_cli.training.optimizers import learning_rate
from kasr_cli.training.updates import Skipped, Updater
from kasr_cli.utils.console import first_few, log, progress
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.process import StopRequest

_MAX_BAD_STEPS_IN_A_ROW = 10


class _Named(Protocol):
    @property
    def ids(self) -> list[str]: ...


Batch = TypeVar("Batch", bound=_Named)


class Task(Protocol[Batch]):
    """The batches, loss and dev metric of one kind of training."""

    metric: Metric

    def begin_epoch(self, number: int) -> int:
        """Plan an epoch, and count its steps."""

    def batches(self, start: int) -> Generator[list[Batch], None, None]:
        """For each step from there on, this process's parts of its batch."""

    def largest_batch(self) -> list[Batch]:
        """This process's parts of the batch that needs most memory, if any needs much."""

    def single_examples(self, number: int) -> Iterable[Batch]:
        """Each example of a step's batch, by itself."""

    def loss(self, batch: Batch, step: int) -> Tensor:
        """Normalised by the whole step's label count, so that micro-batches add up."""

    def dev_error(self) -> float: ...


class Trainer(Generic[Batch]):
    """Takes a model from the experiment's last checkpoint, or from the start, to its limit."""

    def __init__(
        self,
        model: nn.Module,
        settings: LoopConfig,
        task: Task[Batch],
        experiment: Experiment,
        dist: DistributedContext,
        lr_shares: Mapping[Tensor, float] | None = None,
    ) -> None:
        self._model, self._settings, self._task, self._dist = model, settings, task, dist
        self._experiment, self._checkpoints = experiment, experiment.checkpoints
        self.updater = Updater(model, task.loss, settings, dist, lr_shares or {})
        self._optimizers = self.updater.optimizers
        self._total_steps = settings.epochs * task.begin_epoch(1)
        self._bad_steps = 0
        self.progress = Progress()
        if dist.is_main and self._checkpoints.last.exists():
            self.progress = self._checkpoints.restore(model, self._optimizers)

    @property
    def finished(self) -> bool:
        return self.progress.epochs >= self._settings.epochs or self._out_of_time

    @property
    def _out_of_time(self) -> bool:
        limit = self._settings.max_minutes
        return limit is not None and self.progress.seconds >= 60 * limit

    def run(self) -> None:
        dist, settings, step = self._dist, self._settings, self.progress.step
        start = f"Resuming at step {step:,}" if step else "Training"
        where = f"{dist.device.type} in {str(self.updater.dtype).removeprefix('torch.')}"
        log.info(f"{start} on {where}" + f", in {dist.size} processes" * (dist.size > 1))
        self._began = monotonic() - self.progress.seconds
        self._saved = monotonic()
        writing = TrainLogger(self._experiment, self._task.metric, step) if dist.is_main else None
        with StopRequest() as stop, writing or nullcontext() as logger:
            self.sync_from_main()
            self.try_largest_batch()
            self.updater.join_ranks()
            while not self.finished:
                self._run_epoch(logger, stop)
                self.sync_from_main()
        if stop.signal:
            raise SystemExit(128 + stop.signal)
        if self.progress.epochs < settings.epochs:
            log.info(
                "Stopped by the limit of %g minutes. Raise training.max_minutes to go on.",
                settings.max_minutes,
            )

    def try_largest_batch(self) -> None:
        """So that memory runs out now, and not hours into the training."""
        self._model.train()
        with self._dist.synchronized_errors():
            if parts := self._task.largest_batch():
                self.updater.is_finite_alone(parts, self._total_steps)

    def sync_from_main(self) -> None:
        """So the others need no checkpoint files, and no rounding can set them apart for long."""
        if self._dist.size == 1:
            return
        if self._dist.is_main:
            self._dist.broadcast(pack(self._model, self._optimizers, self.progress))
        else:
            self.progress = unpack(self._dist.broadcast(b""), self._model, self._optimizers)

    def _run_epoch(self, logger: TrainLogger | None, stop: StopRequest) -> None:
        state, settings, dist = self.progress, self._settings, self._dist
        number = state.epochs + 1
        steps = self._task.begin_epoch(number)
        self._model.train()
        with (
            progress(f"Epoch {number}/{settings.epochs}", steps, state.batch) as advance,
            closing(self._task.batches(state.batch)) as batches,
        ):
            for micro_batches in batches:
                state.step += 1
                rate = learning_rate(settings, state.step, self._total_steps)
                loss = self.updater.update(micro_batches, state.step, rate)
                if loss is Skipped.NOT_FINITE:
                    self._skip(logger)
                elif not isinstance(loss, Skipped):
                    self._bad_steps = 0
                    if logger:
                        logger.log_step(state.step, loss, rate)
                state.batch += 1
                advance(1)
                # All must stop at one step, by the main rank's clock and any rank's signal.
                seconds = monotonic() - self._began if dist.is_main else 0
                state.seconds, signal = dist.all_reduce_max(seconds, stop.signal)
                if logger:
                    logger.log_expected_end(
                        state, steps * (settings.epochs - state.epochs), settings
                    )
                due = monotonic() - self._saved >= 60 * settings.checkpoint_minutes
                # Before dev is scored too, which may take longer than a scheduler waits.
                if due or signal or self._out_of_time or state.batch == steps:
                    self.save()
                if signal:
                    log.info(f"Saved at step {state.step:,}. The same command goes on from there.")
                    # torchrun kills the main rank soon after another has ended.
                    dist.all_reduce_max(0)
                    raise SystemExit(128 + int(signal))
                if self._out_of_time and state.batch < steps:
                    return
        if logger:
            self._end_epoch(number, logger)

    def _end_epoch(self, number: int, logger: TrainLogger) -> None:
        state = self.progress
        state.dev_errors.append(self._task.dev_error())
        state.batch = 0
        self._checkpoints.save_epoch(number, copy_weights(self._model))
        self._checkpoints.save_progress(state)
        self._checkpoints.keep_best(state, self._settings.average)
        logger.log_epoch(state, self._settings.epochs)

    def _skip(self, logger: TrainLogger | None) -> None:
        self._bad_steps += 1
        if logger:
            is_finite = {
                one.ids[0]: self.updater.is_finite_alone([one], self.progress.step)
                for one in self._task.single_examples(self.progress.batch)
            }
            bad_ids = [name for name, sound in is_finite.items() if not sound] or list(is_finite)
            line = f"Step {self.progress.step} is skipped: it is not finite for"
            log.warning("%s %s.", line, first_few(bad_ids, 5))
            logger.write(f"{line} {' '.join(bad_ids)}")
        if self._bad_steps >= _MAX_BAD_STEPS_IN_A_ROW:
            with self._dist.synchronized_errors():
                raise UserError(
                    f"Training has diverged: {self._bad_steps} steps in a row were not finite. "
                    "Lower training.learning_rate, and train in another folder."
                )

    def save(self) -> None:
        if self._dist.is_main:
            self._checkpoints.save(self._model, self._optimizers, self.progress)
        self._saved = monotonic()

    def average_checkpoints(self) -> tuple[float, int]:
        """Give the model the average of the best epochs, or the best one if dev prefers it.

        Returns its dev error, and the number of checkpoints in it.
        """
        model, task, checkpoints = self._model, self._task, self._checkpoints
        if not self._settings.average:
            error = task.dev_error()
            log.info(
                "%s: the last weights, %s", self._experiment.model, task.metric.describe(error)
            )
            return error, 1
        epochs = checkpoints.ranked_epochs(self.progress)
        scored = [(self.progress.dev_errors[n - 1], checkpoints.load_epoch(n)) for n in epochs]
        if self.progress.batch or not scored:
            # The time limit fell inside an epoch, whose weights are on no list yet.
            scored.insert(0, (task.dev_error(), copy_weights(model)))
        scored = sorted(scored, key=lambda pair: pair[0])[: self._settings.average]
        model.load_state_dict(average([weights for _, weights in scored]))
        error, averaged = task.dev_error(), len(scored)
        if scored[0][0] < error:
            error, averaged = scored[0][0], 1
            model.load_state_dict(scored[0][1])
        source = f"the average of {averaged} checkpoints" if averaged > 1 else "the best checkpoint"
        log.info("%s: %s, %s", self._experiment.model, source, task.metric.describe(error))
        return error, averaged
