"""The data loader: an epoch's batches, made ahead by worker processes."""

import gc
import signal
from collections.abc import Generator

import torch
from torch.utils.data import DataLoader, Dataset

from kasr_cli.training.batches import Batch, Epoch
from kasr_cli.training.distributed import DistributedContext
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.parallel import end_with_parent


def own_parts(
    epoch: Epoch, number: int, dist: DistributedContext, accumulation: int
) -> list[Batch]:
    return list(epoch.parts(number, dist.size * accumulation, slice(dist.rank, None, dist.size)))


class _Step:
    """Batches as arrays, which go by pipe. Tensors go by /dev/shm, and a container's is small."""

    def __init__(self, parts: list[Batch]) -> None:
        self._parts = [(ids, labels, [x.numpy() for x in rest]) for ids, labels, *rest in parts]

    def batches(self) -> list[Batch]:
        return [Batch(ids, labels, *map(torch.from_numpy, x)) for ids, labels, x in self._parts]

    def pin_memory(self) -> list[Batch]:
        """The loader calls it for a GPU, in a thread of its own."""
        return [
            Batch(ids, labels, *(x.pin_memory() for x in rest))
            for ids, labels, *rest in self.batches()
        ]


class _Steps(Dataset[_Step | UserError]):
    def __init__(self, epoch: Epoch, dist: DistributedContext, accumulation: int) -> None:
        self._epoch, self._dist, self._accumulation = epoch, dist, accumulation

    def __getitem__(self, number: int) -> _Step | UserError:
        """A user's error is returned: raised in a worker, it would come wrapped in a traceback."""
        try:
            return _Step(own_parts(self._epoch, number, self._dist, self._accumulation))
        except UserError as error:
            return error


def _start_worker(_: int) -> None:
    end_with_parent()  # torch notices too, but then waits for ever on a full pipe.
    # Signals reach every process of a job, and the training must save before its loaders end.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    gc.freeze()  # A collection would touch, and so copy, every object of the parent.


def load_steps(
    epoch: Epoch, start: int, dist: DistributedContext, accumulation: int = 1, workers: int = 0
) -> Generator[list[Batch], None, None]:
    """This rank's parts of each batch from `start` on. Earlier ones are never read."""
    loader = DataLoader(
        _Steps(epoch, dist, accumulation),
        batch_size=None,
        sampler=range(start, len(epoch)),
        num_workers=workers,
        pin_memory=dist.device.type == "cuda",
        worker_init_fn=_start_worker,
    )
    steps = iter(loader)
    try:
        for step in steps:
            if isinstance(step, UserError):
                raise step
            parts = step.batches() if isinstance(step, _Step) else step
            yield [part.to(dist.device) for part in parts]
    finally:
        # Left to Python's exit, they would be sent the signal that they ignore, and waited for.
        getattr(steps, "_shutdown_workers", lambda: None)()
