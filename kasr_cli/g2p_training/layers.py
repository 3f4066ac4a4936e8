"""The layers of the three kinds of G2P network. Tensors are [rows, steps, width].

They are the Transformer (Vaswani et al., 2017) with norms first, a BiLSTM with an attention LSTM,
and gated convolutions (Gehring et al., 2017). No word is padded, so no letter is masked.
"""

import torch
from torch import Tensor, nn

from kasr_cli.g2p.description import NetworkConfig
from kasr_cli.models.attention import attend, split_heads
from kasr_cli.models.layers import Dropout

State = tuple[Tensor, ...]
"""All that a decoder knows of its rows. In each tensor they are the first axis."""


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.queries, self.keys, self.values, self.output = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )

    def project_kv(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """From [rows, steps, width], keys and values: [rows, heads, steps, a head's width]."""
        keys, values = (
            split_heads(f(source), self.heads).contiguous() for f in (self.keys, self.values)
        )
        return keys, values

    def forward(self, x: Tensor, keys: Tensor, values: Tensor, *attn_mask: Tensor) -> Tensor:
        queries = split_heads(self.queries(x), self.heads)
        return self.output(attend(queries, keys, values, *attn_mask).flatten(2))


class _TransformerLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        width, inner = config.width, config.width * config.expansion
        self.norm, self.attention = nn.LayerNorm(width), Attention(width, config.heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width)
        )
        self.dropout = Dropout(config.dropout)


class TransformerEncoderLayer(_TransformerLayer):
    def forward(self, x: Tensor) -> Tensor:
        normed = self.norm(x)
        x = x + self.dropout(self.attention(normed, *self.attention.project_kv(normed)))
        return x + self.dropout(self.feed_forward(x))


class TransformerDecoderLayer(_TransformerLayer):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.letter_norm = nn.LayerNorm(config.width)
        self.letters = Attention(config.width, config.heads)

    def start(self, encoded: Tensor) -> State:
        """Keys and values: the letters', and those of the phones so far."""
        keys, values = self.letters.project_kv(encoded)
        return keys, values, keys[:, :, :0], values[:, :, :0]

    def forward(self, x: Tensor, positions: Tensor, state: State) -> tuple[Tensor, State]:
        letters, normed = state[:2], self.norm(x)
        pairs = zip(state[2:], self.attention.project_kv(normed), strict=True)
        keys, values = (torch.cat(pair, dim=2) for pair in pairs)
        is_later = torch.arange(keys.shape[2], device=x.device) > positions[:, None]
        x = x + self.dropout(self.attention(normed, keys, values, is_later * -1e9))
        x = x + self.dropout(self.letters(self.letter_norm(x), *letters))
        return x + self.dropout(self.feed_forward(x)), (*letters, keys, values)


class LstmEncoderLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(config.width), Dropout(config.dropout)
        self.lstm = nn.LSTM(config.width, config.width // 2, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.dropout(self.lstm(self.norm(x))[0])


class LstmDecoderLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.norm, self.letter_norm = nn.LayerNorm(config.width), nn.LayerNorm(config.width)
        self.lstm = nn.LSTM(config.width, config.width, batch_first=True)
        self.letters = Attention(config.width, config.heads)
        self.dropout = Dropout(config.dropout)

    def start(self, encoded: Tensor) -> State:
        """The letters' keys and values, and the LSTM's output and cell."""
        empty = torch.zeros_like(encoded[:, 0])
        return *self.letters.project_kv(encoded), empty, empty

    def forward(self, x: Tensor, positions: Tensor, state: State) -> tuple[Tensor, State]:
        keys, values, output, cell = state
        outputs, (output, cell) = self.lstm(self.norm(x), (output[None], cell[None]))
        x = x + self.dropout(outputs)
        x = x + self.dropout(self.letters(self.letter_norm(x), keys, values))
        return x, (keys, values, output[0], cell[0])


class _ConvLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(config.width), Dropout(config.dropout)
        # As a matrix, a kernel of three steps is quicker on a CPU, and Muon can train it.
        self.kernel = nn.Linear(3 * config.width, 2 * config.width)

    def convolve(self, x: Tensor) -> Tensor:
        """Two steps fewer come out."""
        windows = torch.cat([x[:, :-2], x[:, 1:-1], x[:, 2:]], dim=2)
        return self.dropout(nn.functional.glu(self.kernel(windows)))


class ConvEncoderLayer(_ConvLayer):
    def forward(self, x: Tensor) -> Tensor:
        return x + self.convolve(nn.functional.pad(self.norm(x), (0, 0, 1, 1)))


class ConvDecoderLayer(_ConvLayer):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.letter_norm = nn.LayerNorm(config.width)
        self.letters = Attention(config.width, config.heads)

    def start(self, encoded: Tensor) -> State:
        """The letters' keys and values, and the last two steps."""
        return *self.letters.project_kv(encoded), torch.zeros_like(encoded[:, :1]).repeat(1, 2, 1)

    def forward(self, x: Tensor, positions: Tensor, state: State) -> tuple[Tensor, State]:
        keys, values, past = state
        steps = torch.cat([past, self.norm(x)], dim=1)
        x = x + self.convolve(steps)
        x = x + self.dropout(self.letters(self.letter_norm(x), keys, values))
        return x, (keys, values, steps[:, -2:])
