"""One step's update: gradients over micro-batches and ranks, loss scaling, and clipping."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from enum import Enum, auto
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from kasr_cli.models.device import autocast, choose_dtype
from kasr_cli.training.checkpoints import Optimizers
from kasr_cli.training.config import LoopConfig
from kasr_cli.training.distributed import DistributedContext, lost_process
from kasr_cli.training.optimizers import make_optimizers
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.seeds import seed_of

Batch = TypeVar("Batch")


class Skipped(Enum):
    NOT_FINITE = auto()
    OVERFLOW = auto()
    """In float16, the loss scale was too large. That is usual, and it has been halved."""


class _Loss(nn.Module, Generic[Batch]):
    """DDP prepares for a backward pass in a module's `forward`, so the loss must be one."""

    def __init__(self, model: nn.Module, loss: Callable[[Batch, int], Tensor]) -> None:
        super().__init__()
        self.model, self._loss = model, loss

    def forward(self, batch: Callable[[], Batch] | None, step: int) -> Tensor:
        """The batch is behind a call, or DDP would take it apart to move its tensors."""
        if batch is None:  # A rank with no part of the batch adds zeros.
            return 0 * torch.stack([weight.sum() for weight in self.parameters()]).sum()
        return self._loss(batch(), step)


class Updater(Generic[Batch]):
    def __init__(
        self,
        model: nn.Module,
        loss: Callable[[Batch, int], Tensor],
        settings: LoopConfig,
        dist: DistributedContext,
        lr_shares: Mapping[Tensor, float],
    ) -> None:
        self._loss, self._settings, self._dist = _Loss(model, loss), settings, dist
        self._trainable = [one for one in model.parameters() if one.requires_grad]
        self.dtype = choose_dtype(settings.precision, dist.device)
        self._scaler = torch.amp.GradScaler(dist.device.type, enabled=self.dtype is torch.float16)
        each = make_optimizers(model, settings, self.dtype, lr_shares)
        self.optimizers = Optimizers(each, self._scaler)
        self._shared: DistributedDataParallel | None = None

    def join_ranks(self) -> None:
        """All ranks must call it together, before their first update."""
        self._shared = self._shared or self._dist.data_parallel(self._loss)

    def _backward(self, module: nn.Module, batch: Batch | None, step: int, place: int) -> Tensor:
        # Dropout follows from the step, so a checkpoint needs no generator state.
        torch.manual_seed(seed_of(self._settings.seed, step) ^ place)
        try:
            with autocast(self.dtype, self._dist.device):
                loss: Tensor = module(None if batch is None else lambda: batch, step)
            # DDP averages over the ranks, and their parts must add up.
            torch.autograd.backward(self._scaler.scale(loss * self._dist.size))
        except RuntimeError as error:
            if isinstance(error, torch.OutOfMemoryError) or "can't allocate memory" in str(error):
                raise UserError(
                    "A batch does not fit in memory. Raise training.accumulation, which splits "
                    "each batch and changes no result."
                ) from None
            if isinstance(error, torch.distributed.DistError) or "gloo" in str(error).lower():
                raise lost_process(error) from None
            raise
        return loss.detach()

    def is_finite_alone(self, parts: Sequence[Batch], step: int) -> bool:
        """Forward and backward in this rank only. No weight changes."""
        self._loss.zero_grad()
        losses = [self._backward(self._loss, part, step, 0) for part in parts]
        gradients = [one.grad for one in self._trainable if one.grad is not None]
        is_finite = bool(torch.isfinite(sum(losses) + nn.utils.get_total_norm(gradients)))
        self._loss.zero_grad()
        return is_finite

    def update(self, micro_batches: Sequence[Batch], step: int, rate: float) -> float | Skipped:
        """Returns the loss."""
        dist, shared, scaler = self._dist, self._shared, self._scaler
        self._loss.zero_grad()
        parts: Sequence[Batch | None] = micro_batches or (None,)
        total = torch.zeros((), device=dist.device)
        for turn, part in enumerate(parts):
            with shared.no_sync() if shared and turn < len(parts) - 1 else nullcontext():
                total += self._backward(
                    shared or self._loss, part, step, turn * dist.size + dist.rank
                )
        total, scale = dist.all_reduce_sum(total), scaler.get_scale()
        for optimizer in self.optimizers.each:
            scaler.unscale_(optimizer)
        norm = nn.utils.clip_grad_norm_(self._trainable, self._settings.clip_norm, foreach=True)
        scaler.update()
        if not torch.isfinite(total + norm):
            return Skipped.OVERFLOW if scale > 1 and total.isfinite() else Skipped.NOT_FINITE
        for optimizer in self.optimizers.each:
            for group in optimizer.param_groups:
                group["lr"] = rate * group.get("share", 1)
            optimizer.step()
        return total.item()
