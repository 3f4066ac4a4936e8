"""Making an epoch's batches ahead of their steps, in other processes."""

import signal
from collections.abc import Generator

from torch.utils.data import DataLoader, Dataset

from kasr_cli.errors import UserError
from kasr_cli.training.batches import Batch, Epoch
from kasr_cli.training.team import Team


class _Steps(Dataset[list[Batch] | UserError]):
    def __init__(self, epoch: Epoch, team: Team, accumulation: int) -> None:
        self._epoch, self._count = epoch, team.size * accumulation
        self._own = slice(team.rank, None, team.size)

    def __getitem__(self, number: int) -> list[Batch] | UserError:
        """A user's error is returned: raised in a worker, it would come wrapped in a traceback."""
        try:
            return list(self._epoch.parts(number, self._count, self._own))
        except UserError as error:
            return error


def _outlast_signals(_: int) -> None:
    """They reach every process of a job, and the training must save before its loaders end."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)


def load_steps(
    epoch: Epoch, start: int, team: Team, accumulation: int = 1, workers: int = 0
) -> Generator[list[Batch], None, None]:
    """This member's parts of each batch from `start` on. Earlier ones are never read."""
    loader = DataLoader(
        _Steps(epoch, team, accumulation),
        batch_size=None,
        sampler=range(start, len(epoch)),
        num_workers=workers,
        pin_memory=team.device.type == "cuda",
        worker_init_fn=_outlast_signals,
    )
    steps = iter(loader)
    try:
        for parts in steps:
            if isinstance(parts, UserError):
                raise parts
            yield [part.to(team.device) for part in parts]
    finally:
        # Left to Python's exit, they would be sent the signal that they ignore, and waited for.
        getattr(steps, "_shutdown_workers", lambda: None)()
