"""A bidirectional LSTM, and an LSTM with attention. Tensors are [rows, steps, width]."""

import torch
from torch import Tensor, nn

from kasr_cli.distillation.attention import Attention, State
from kasr_cli.g2p.description import NetworkConfig
from kasr_cli.models.layers import Dropout


class EncoderLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(config.width), Dropout(config.dropout)
        self.lstm = nn.LSTM(config.width, config.width // 2, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.dropout(self.lstm(self.norm(x))[0])


class DecoderLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.norm, self.letter_norm = nn.LayerNorm(config.width), nn.LayerNorm(config.width)
        self.lstm = nn.LSTM(config.width, config.width, batch_first=True)
        self.letters = Attention(config.width, config.heads)
        self.dropout = Dropout(config.dropout)

    def start(self, encoded: Tensor) -> State:
        """The letters' keys and values, and the LSTM's output and cell."""
        empty = torch.zeros_like(encoded[:, 0])
        return *self.letters.offer(encoded), empty, empty

    def forward(self, x: Tensor, positions: Tensor, state: State) -> tuple[Tensor, State]:
        keys, values, output, cell = state
        outputs, (output, cell) = self.lstm(self.norm(x), (output[None], cell[None]))
        x = x + self.dropout(outputs)
        x = x + self.dropout(self.letters(self.letter_norm(x), keys, values))
        return x, (keys, values, output[0], cell[0])
