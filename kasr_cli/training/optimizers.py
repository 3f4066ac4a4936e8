"""Optimisers, with Muon (Jordan et al., 2024), and the learning rate schedule."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import nn

from kasr_cli.training.config import LoopConfig

_MOMENTUM = 0.95
# A Newton-Schulz polynomial that takes singular values to about 1 in five rounds.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.7750, 2.0315
_ROUNDS = 5
# With updates of AdamW's usual size, one learning rate serves both (Liu et al., 2025).
_UPDATE_RMS = 0.2

_BETAS = (0.9, 0.98)
# An epoch's batch count varies a little, so the last steps may lie past the planned end.
_LINEAR_FLOOR = 0.01
# The layers that score units. Muon would move a rare unit's weights as far as a common one's.
_TO_UNITS = re.compile(r"(head|intermediate_ctc)\..*(projection|output)")


def orthogonalize(matrices: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """For [count, rows, columns], about the nearest matrices whose singular values are all 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    x = (x.mT if tall else x).to(dtype).contiguous()
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=_CUBIC, alpha=_QUINTIC)
        x = torch.baddbmm(x, polynomial, x, beta=_LINEAR)
    return (x.mT if tall else x).to(matrices.dtype)


class Muon(torch.optim.Optimizer):
    """torch's own always computes in bfloat16, which most CPUs emulate, and matrix by matrix."""

    def __init__(
        self, matrices: Iterable[torch.Tensor], weight_decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            by_shape[matrix.shape].append(matrix)
        for shape, matrices in by_shape.items():
            gradients = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            momentum = state["momentum"].lerp_(gradients, 1 - _MOMENTUM)
            updates = orthogonalize(gradients.lerp_(momentum, _MOMENTUM), self._dtype)
            size = group["lr"] * _UPDATE_RMS * max(shape) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=size)


def learning_rate(config: LoopConfig, step: int, total_steps: int) -> float:
    """Steps count from 1. Every schedule warms up linearly to `config.learning_rate`."""
    warmup = config.warmup_steps
    if step <= warmup:
        share = step / warmup
    elif config.schedule == "transformer":
        share = (warmup / step) ** 0.5
    elif config.schedule == "linear":
        share = max(_LINEAR_FLOOR, (total_steps - step) / max(1, total_steps - warmup))
    else:
        share = 1
    return config.learning_rate * share


def make_optimizers(
    model: nn.Module, config: LoopConfig, dtype: torch.dtype, shares: Mapping[torch.Tensor, float]
) -> list[torch.optim.Optimizer]:
    """Optimisers that share the parameters out between them. Only weight matrices decay.

    The weights in `shares` are pretrained. They learn at that share of the rate, and do not decay.
    """
    trainable = {name: one for name, one in model.named_parameters() if one.requires_grad}
    pretrained = defaultdict(list)
    for parameter in filter(shares.__contains__, trainable.values()):
        pretrained[shares[parameter]].append(parameter)
    hidden: list[torch.Tensor] = []
    if config.optimizer == "muon":
        hidden = [
            weight
            for name, module in model.named_modules()
            if isinstance(module, nn.Linear | nn.LSTM) and not _TO_UNITS.fullmatch(name)
            for weight in module.parameters()
            if weight.ndim == 2 and weight not in shares
        ]
    taken = {*hidden, *shares}
    decaying: list[torch.Tensor] = []
    others: list[torch.Tensor] = []
    for name, parameter in trainable.items():
        if parameter not in taken:
            (decaying if parameter.ndim > 1 and "weight" in name else others).append(parameter)
    adam = torch.optim.Adam if config.optimizer == "adam" else torch.optim.AdamW
    groups: list[dict[str, Any]] = [{"params": decaying}, {"params": others, "weight_decay": 0}]
    groups += [{"params": x, "weight_decay": 0, "share": share} for share, x in pretrained.items()]
    optimizer = adam(groups, betas=_BETAS, weight_decay=config.weight_decay, fused=True)
    return [optimizer, Muon(hidden, config.weight_decay, dtype)] if hidden else [optimizer]
