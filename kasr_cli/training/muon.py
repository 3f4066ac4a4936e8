"""Muon (Jordan et al., 2024): momentum, with each weight matrix's update made orthogonal."""

from collections import defaultdict
from collections.abc import Iterable

import torch

_MOMENTUM = 0.95
# A Newton-Schulz polynomial that takes singular values to about 1 in five rounds.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.7750, 2.0315
_ROUNDS = 5
# With updates of AdamW's usual size, one learning rate serves both (Liu et al., 2025).
_UPDATE_RMS = 0.2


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
