"""Normalisation, convolutional subsampling and the input projection."""

import torch
from torch import Tensor, nn

from kasr_cli.models.config import FrontendConfig
from kasr_cli.models.layers import valid_frames

_KERNEL = 3
_MIN_DEVIATION = 1e-2

FrontendState = list[Tensor]
"""For each convolution, its last input frames: [batch, channels, kernel - stride, bins]."""


class Frontend(nn.Module):
    """An output frame sees its own input frames and earlier ones, so padding never reaches it."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, config: FrontendConfig, *, bins: int, width: int) -> None:
        super().__init__()
        self.normalization = config.normalization
        self.subsampling = config.subsampling
        self.register_buffer("mean", torch.zeros(bins))
        self.register_buffer("deviation", torch.ones(bins))
        self.convolutions = nn.ModuleList()
        self._history_shapes = []
        inputs = 1
        for layer, channels in enumerate(config.channels):
            stride = 2 if 2**layer < config.subsampling else 1
            self.convolutions.append(nn.Conv2d(inputs, channels, _KERNEL, (stride, 2), (0, 1)))
            self._history_shapes.append((inputs, _KERNEL - stride, bins))
            inputs, bins = channels, (bins + 1) // 2
        # With few channels, oneDNN is much faster in this layout.
        self.convolutions.to(memory_format=torch.channels_last)
        # With no convolutions, the frames that make an output frame lie side by side.
        self.projection = nn.Linear(bins * (inputs if config.channels else self.subsampling), width)
        self.norm = nn.LayerNorm(width)

    def set_statistics(self, mean: Tensor, deviation: Tensor) -> None:
        self.mean.copy_(mean)
        self.deviation.copy_(deviation.clamp(min=_MIN_DEVIATION))

    def initial_state(self, batch: int, cached: int) -> FrontendState:
        return [self.mean.new_zeros(batch, *shape) for shape in self._history_shapes]

    def _normalize(self, x: Tensor, lengths: Tensor) -> Tensor:
        if self.normalization != "instance":
            return (x - self.mean) / self.deviation
        valid = valid_frames(lengths, x.shape[1])[..., None]
        count = lengths.clamp(min=1)[:, None, None]
        x = (x - (x * valid).sum(1, keepdim=True) / count) * valid
        deviation = (x.square().sum(1, keepdim=True) / count).sqrt()
        return x / deviation.clamp(min=_MIN_DEVIATION)

    def forward(
        self, x: Tensor, lengths: Tensor, state: FrontendState, masked: Tensor | None
    ) -> tuple[Tensor, Tensor, FrontendState]:
        """[batch, frames, bins] to [batch, frames // subsampling, width]."""
        x = self._normalize(x, lengths)
        if masked is not None:
            x = x.masked_fill(masked, 0)
        x = x[:, None]
        next_state = []
        for convolution, history in zip(self.convolutions, state, strict=True):
            x = torch.cat([history.to(x.dtype, memory_format=torch.channels_last), x], dim=2)
            next_state.append(x[:, :, -history.shape[2] :])
            x = convolution(x).relu_()
        x = x.permute(0, 2, 3, 1).flatten(2)
        if not self.convolutions:
            whole = x.shape[1] // self.subsampling
            x = x[:, : whole * self.subsampling].reshape(-1, whole, self.projection.in_features)
        x = self.norm(self.projection(x))
        return x, lengths // self.subsampling, next_state
