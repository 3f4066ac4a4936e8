"""A training's log file and its TensorBoard charts."""

from statistics import fmean
from typing import NamedTuple, Self

from torch.utils.tensorboard import SummaryWriter

from kasr_cli.training.checkpoints import Progress
from kasr_cli.training.experiment import Experiment
from kasr_cli.utils.console import log

_STEPS_PER_POINT = 20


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
