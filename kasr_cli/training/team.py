"""The processes that share a training: torchrun's, or just this one."""

import logging
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from threading import Thread
from time import sleep
from typing import Any, Literal

import torch
from torch import Tensor, distributed

from kasr_cli.console import log
from kasr_cli.errors import UserError
from kasr_cli.models.device import choose_device

# The others wait while the leader scores dev, or caches a pretrained encoder's output.
_PATIENCE = timedelta(hours=24)


@dataclass(frozen=True)
class Team:
    """Every member must make the same calls in the same order."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader alone scores dev, logs and writes."""
        return self.rank == 0

    def _together(self, collective: Callable[..., object], tensor: Tensor, how: Any) -> Tensor:
        tensor = tensor.to(self.device)
        try:
            collective(tensor, how)
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            raise UserError(f"Another process of this training has ended: {cause}") from None
        return tensor

    def highest(self, *values: float) -> list[float]:
        """Each value's maximum over the members."""
        if self.size == 1:
            return list(values)
        own = torch.tensor(values, dtype=torch.float64)
        return self._together(distributed.all_reduce, own, distributed.ReduceOp.MAX).tolist()

    def from_leader(self, data: bytes) -> bytes:
        if self.size == 1:
            return data
        (size,) = self.highest(len(data) if self.leads else 0)
        buffer = bytearray(data if self.leads else int(size))
        if not buffer:
            return b""
        shared = self._together(
            distributed.broadcast, torch.frombuffer(buffer, dtype=torch.uint8), 0
        )
        return shared.numpy(force=True).tobytes()

    def add_up(self, parameters: Sequence[Tensor], loss: Tensor) -> Tensor:
        """Sum the members' gradients in place, and their losses. One with no batch adds zeros."""
        if self.size == 1:
            return loss
        gradients = []
        for parameter in parameters:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
            gradients.append(parameter.grad)
        flat = torch.cat([one.reshape(-1) for one in (*gradients, loss)])
        flat = self._together(distributed.all_reduce, flat, distributed.ReduceOp.SUM)
        *sums, loss = flat.split([*(one.numel() for one in gradients), 1])
        for gradient, total in zip(gradients, sums, strict=True):
            gradient.copy_(total.view(gradient.shape))
        return loss[0]

    @contextmanager
    def failing_as_one(self) -> Iterator[None]:
        """If the block meets a user's mistake in any member, all end, and one tells why."""
        if self.size == 1:
            yield
            return
        mistake = None
        try:
            yield
        except UserError as error:
            mistake = error
        (teller,) = self.highest(self.size - self.rank if mistake else 0)
        if teller:
            if teller == self.size - self.rank:
                log.error(mistake)
            self.highest(0)  # torchrun kills the rest as soon as one has ended.
            raise SystemExit(1)


@contextmanager
def join_team(device_name: Literal["auto", "cpu", "cuda"]) -> Iterator[Team]:
    device = choose_device(device_name)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        if device.index >= (gpus := torch.cuda.device_count()):
            raise UserError(
                f"This machine has {gpus} GPUs, and more processes. Start one for each."
            )
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    team = Team(device, distributed.get_rank(), distributed.get_world_size())
    if not team.leads:
        log.setLevel(logging.ERROR)
    if distributed.is_torchelastic_launched():
        Thread(target=_stop_with_torchrun, args=[os.getppid()], daemon=True).start()
    # NCCL's parting is collective too, so a member that fails by itself leaves without it.
    try:
        yield team
    except SystemExit:
        distributed.destroy_process_group()
        raise
    distributed.destroy_process_group()


def _stop_with_torchrun(parent: int) -> None:
    """If it is killed, its processes would live on, and hold the GPUs and the experiment."""
    while os.getppid() == parent:
        sleep(1)
    os.kill(os.getpid(), signal.SIGTERM)
