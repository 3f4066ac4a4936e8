"""Small parts that several modules use."""

import torch
from torch import Tensor, nn


def valid_frames(lengths: Tensor, frames: int) -> Tensor:
    """[batch, frames]: true where there is no padding."""
    return torch.arange(frames, device=lengths.device) < lengths[:, None]


def last_frames(x: Tensor, count: int) -> Tensor:
    """Of [..., frames, width]."""
    return x[..., -count:, :] if count else x[..., :0, :]


class Dropout(nn.Module):
    """Draws eight values with each random number. On a CPU, torch's own takes five times longer."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = round(rate * 256)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.dropped:
            return x
        if x.device.type != "cpu":
            return nn.functional.dropout(x, self.dropped / 256)
        words = torch.empty(x.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.uint8)[: x.numel()].view(x.shape)
        kept = draws.clamp_(self.dropped - 1, self.dropped).sub_(self.dropped - 1)
        return x * kept.to(x.dtype).mul_(256 / (256 - self.dropped))
