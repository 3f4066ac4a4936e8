"""Gated convolutions, with attention in every decoder layer (Gehring et al., 2017).

Tensors are [rows, steps, width].
"""

import torch
from torch import Tensor, nn

from kasr_cli.distillation.attention import Attention, State
from kasr_cli.g2p.description import NetworkConfig
from kasr_cli.models.layers import Dropout


class _Layer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(config.width), Dropout(config.dropout)
        # As a matrix, a kernel of three steps is quicker on a CPU, and Muon can train it.
        self.kernel = nn.Linear(3 * config.width, 2 * config.width)

    def convolve(self, x: Tensor) -> Tensor:
        """Two steps fewer come out."""
        windows = torch.cat([x[:, :-2], x[:, 1:-1], x[:, 2:]], dim=2)
        return self.dropout(nn.functional.glu(self.kernel(windows)))


class EncoderLayer(_Layer):
    def forward(self, x: Tensor) -> Tensor:
        return x + self.convolve(nn.functional.pad(self.norm(x), (0, 0, 1, 1)))


class DecoderLayer(_Layer):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.letter_norm = nn.LayerNorm(config.width)
        self.letters = Attention(config.width, config.heads)

    def start(self, encoded: Tensor) -> State:
        """The letters' keys and values, and the last two steps."""
        return *self.letters.offer(encoded), torch.zeros_like(encoded[:, :1]).repeat(1, 2, 1)

    def forward(self, x: Tensor, positions: Tensor, state: State) -> tuple[Tensor, State]:
        keys, values, past = state
        steps = torch.cat([past, self.norm(x)], dim=1)
        x = x + self.convolve(steps)
        x = x + self.dropout(self.letters(self.letter_norm(x), keys, values))
        return x, (keys, values, steps[:, -2:])
