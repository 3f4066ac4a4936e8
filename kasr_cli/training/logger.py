"""A training's log file and its TensorBoard charts."""

import math
from datetime import datetime, timedelta
from statistics import fmean
from typing import NamedTuple, Self

from torch.utils.tensorboard import SummaryWriter

from kasr_cli.training.checkpoints import Progress
from kasr_cli.training.config import LoopConfig
from kasr_cli.training.experiment import Experiment
from kasr_cli.utils.console import log

_STEPS_PER_POINT = 20
_FIRST_ESTIMATE_SECONDS = 60.0


def duration(seconds: float) -> str:
    for unit, size in [("days", 86_400), ("h", 3600), ("min", 60)]:
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.1f} s"


class Metric(NamedTuple):
    """What dev is scored by. The loop keeps errors, in percent."""

    name: str
    is_accuracy: bool = False

    def of(self, error: float) -> float:
        return 100 - error if self.is_accuracy else error

    def describe(self, error: float) -> str:
        return f"dev {self.name} {self.of(error):.2f}%"


class TrainLogger:
    def __init__(self, experiment: Experiment, metric: Metric, step: int) -> None:
        self._path, self._metric = experiment.log, metric
        # What a killed run logged after its last checkpoint is dropped from the charts.
        self._board = SummaryWriter(str(experiment.tensorboard), purge_step=step + 1)
        self._losses: list[float] = []
        self._first: tuple[int, float] | None = None
        self._next_estimate = _FIRST_ESTIMATE_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._board.close()

    def write(self, line: str) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            print(line, file=file)

    def log_step(self, step: int, loss: float, rate: float) -> None:
        self._losses.append(loss)
        if step == 1 or step % _STEPS_PER_POINT == 0:
            self._board.add_scalar("train/loss", loss, step)
            self._board.add_scalar("train/learning_rate", rate, step)

    def log_expected_end(self, state: Progress, steps: int, settings: LoopConfig) -> None:
        """After a minute, and whenever the time doubles. `steps` count from this epoch's start."""
        step, began = self._first = self._first or (state.step, state.seconds)
        if (seconds := state.seconds - began) < self._next_estimate:
            return
        self._next_estimate = 2 * seconds
        left = (steps - state.batch) * seconds / (state.step - step)
        left = min(left, 60 * (settings.max_minutes or math.inf) - state.seconds)
        end = datetime.now() + timedelta(seconds=left)
        log.info(f"Expected to end in {duration(left)}, at {end:%H:%M} on {end:%Y-%m-%d}")

    def log_epoch(self, state: Progress, epochs: int) -> None:
        metric, error = self._metric, state.dev_errors[-1]
        chart = f"dev/{metric.name.lower().replace(' ', '_')}"
        self._board.add_scalar(chart, metric.of(error), state.step)
        self._board.flush()
        loss = fmean(self._losses or [float("nan")])
        self._losses.clear()
        line = (
            f"Epoch {state.epochs}/{epochs}: loss {loss:.3f}, {metric.describe(error)}, "
            f"{state.step:,} steps, {state.seconds / 60:.1f} min"
        )
        log.info(line)
        self.write(line)
