"""The Transformer (Vaswani et al., 2017), with norms first. Tensors are [rows, steps, width]."""

import torch
from torch import Tensor, nn

from kasr_cli.distillation.attention import Attention, State
from kasr_cli.g2p.description import NetworkConfig
from kasr_cli.models.layers import Dropout


class _Layer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        width, inner = config.width, config.width * config.expansion
        self.norm, self.attention = nn.LayerNorm(width), Attention(width, config.heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, inner), nn.ReLU(True), nn.Linear(inner, width)
        )
        self.dropout = Dropout(config.dropout)


class EncoderLayer(_Layer):
    def forward(self, x: Tensor) -> Tensor:
        normed = self.norm(x)
        x = x + self.dropout(self.attention(normed, *self.attention.offer(normed)))
        return x + self.dropout(self.feed_forward(x))


class DecoderLayer(_Layer):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.letter_norm = nn.LayerNorm(config.width)
        self.letters = Attention(config.width, config.heads)

    def start(self, encoded: Tensor) -> State:
        """Keys and values: the letters', and those of the phones so far."""
        keys, values = self.letters.offer(encoded)
        return keys, values, keys[:, :, :0], values[:, :, :0]

    def forward(self, x: Tensor, positions: Tensor, state: State) -> tuple[Tensor, State]:
        letters, normed = state[:2], self.norm(x)
        pairs = zip(state[2:], self.attention.offer(normed), strict=True)
        keys, values = (torch.cat(pair, dim=2) for pair in pairs)
        is_later = torch.arange(keys.shape[2], device=x.device) > positions[:, None]
        x = x + self.dropout(self.attention(normed, keys, values, is_later * -1e9))
        x = x + self.dropout(self.letters(self.letter_norm(x), *letters))
        return x + self.dropout(self.feed_forward(x)), (*letters, keys, values)
