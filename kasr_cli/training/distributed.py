"""Data-parallel training: the ranks that torchrun started, or just this process."""

import logging
import os
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from threading import Thread
from time import sleep
from typing import Any, Literal

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from kasr_cli.models.device import local_rank, training_device
from kasr_cli.training.heartbeat import heartbeat
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError, first_line

# The others wait while the main rank scores dev, or caches a pretrained encoder's output. So it is
# not this limit that finds a dead process, but the heartbeat.
_TIMEOUT, _JOIN_TIMEOUT = timedelta(hours=24), timedelta(minutes=10)


def lost_process(error: Exception) -> UserError:
    return UserError(f"Another process of this training has ended: {first_line(error)}")


@dataclass(frozen=True)
class DistributedContext:
    """This process's rank and device. Every rank must make the same calls in the same order."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        """Only the main rank scores dev, logs and writes."""
        return self.rank == 0

    def _collective(self, collective: Callable[..., object], tensor: Tensor, how: Any) -> Tensor:
        tensor = tensor.to(self.device)
        try:
            collective(tensor, how)
        except RuntimeError as error:
            raise lost_process(error) from None
        return tensor

    def all_reduce_max(self, *values: float) -> list[float]:
        """Each value's maximum over the ranks."""
        if self.size == 1:
            return list(values)
        own = torch.tensor(values, dtype=torch.float64)
        return self._collective(distributed.all_reduce, own, distributed.ReduceOp.MAX).tolist()

    def broadcast(self, data: bytes) -> bytes:
        if self.size == 1:
            return data
        (size,) = self.all_reduce_max(len(data) if self.is_main else 0)
        buffer = bytearray(data if self.is_main else int(size))
        if not buffer:
            return b""
        shared = self._collective(
            distributed.broadcast, torch.frombuffer(buffer, dtype=torch.uint8), 0
        )
        return shared.numpy(force=True).tobytes()

    def all_reduce_sum(self, value: Tensor) -> Tensor:
        if self.size == 1:
            return value
        return self._collective(distributed.all_reduce, value, distributed.ReduceOp.SUM)

    def data_parallel(self, module: nn.Module) -> DistributedDataParallel | None:
        if self.size == 1:
            return None
        gpus = [self.device] if self.device.type == "cuda" else None
        # A depthwise kernel's gradient has other strides, but only along axes of size 1.
        warnings.filterwarnings("ignore", "Grad strides do not match bucket view strides")
        return DistributedDataParallel(module, gpus)

    @contextmanager
    def synchronized_errors(self) -> Iterator[None]:
        """If the block meets a user's mistake in any rank, all exit, and one reports it."""
        if self.size == 1:
            yield
            return
        mistake = None
        try:
            yield
        except UserError as error:
            mistake = error
        (reporter,) = self.all_reduce_max(self.size - self.rank if mistake else 0)
        if reporter:
            if reporter == self.size - self.rank:
                log.error(mistake)
            self.all_reduce_max(0)  # torchrun kills the rest as soon as one has ended.
            raise SystemExit(1)


@contextmanager
def init_distributed(device_name: Literal["auto", "cpu", "cuda"]) -> Iterator[DistributedContext]:
    device = training_device(device_name)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield DistributedContext(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", local_rank())
        if device.index >= (gpus := torch.cuda.device_count()):
            raise UserError(
                f"This machine has {gpus} GPUs, and more processes. Start one for each."
            )
        torch.cuda.set_device(device)
    store, rank, size = next(distributed.rendezvous("env://", timeout=_JOIN_TIMEOUT))
    backend = "nccl" if device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, None, _TIMEOUT, size, rank, store)
    dist = DistributedContext(device, rank, size)
    if not dist.is_main:
        log.setLevel(logging.ERROR)
    if distributed.is_torchelastic_launched():
        Thread(target=_stop_with_torchrun, args=[os.getppid()], daemon=True).start()
    # NCCL's shutdown is collective too, so a rank that fails alone skips it.
    try:
        with heartbeat(store, rank, size):
            yield dist
    except SystemExit:
        distributed.destroy_process_group()
        raise
    distributed.destroy_process_group()


def _stop_with_torchrun(parent: int) -> None:
    """If it is killed, its processes would live on, and hold the GPUs and the experiment."""
    while os.getppid() == parent:
        sleep(1)
    os.kill(os.getpid(), signal.SIGTERM)
