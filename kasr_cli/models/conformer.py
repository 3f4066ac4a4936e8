"""The Conformer-LSTM encoder. Tensors are [batch, frames, width] unless they say otherwise."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kasr_cli.models.attention import Cache, Chunking, SelfAttention, View, make_view, sinusoids
from kasr_cli.models.config import ConformerConfig, LstmConfig
from kasr_cli.models.layers import Dropout, last_frames, valid_frames

_ACTIVATIONS = {"swish": nn.SiLU, "relu": nn.ReLU}


class BlockState(NamedTuple):
    attention: Cache
    convolution: Tensor  # [batch, the kernel's frames of history, width]


class ConformerState(NamedTuple):
    """All zeros is the start. It carries on only from input that had no padding."""

    offset: Tensor  # [batch]: frames so far
    blocks: list[BlockState]
    lstm: Tensor  # [batch, 2, layers, LSTM width]: outputs and cells


def _feed_forward(config: ConformerConfig) -> nn.Module:
    inner = config.width * config.expansion
    return nn.Sequential(
        nn.LayerNorm(config.width),
        nn.Linear(config.width, inner),
        _ACTIVATIONS[config.activation](),
        nn.Linear(inner, config.width),
    )


class Convolution(nn.Module):
    def __init__(self, config: ConformerConfig) -> None:
        super().__init__()
        width = config.width
        self.history = config.history
        self.future = config.kernel - 1 - config.history
        self.expand = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GLU())
        # As a Conv2d it reads [batch, frames, width] as it lies in memory, with no transposing.
        self.depthwise = nn.Conv2d(width, width, (config.kernel, 1), groups=width)
        # Batch norm, the Conformer's usual one here, would let utterances affect one another.
        self.project = nn.Sequential(
            nn.LayerNorm(width), _ACTIVATIONS[config.activation](), nn.Linear(width, width)
        )

    def forward(self, x: Tensor, valid: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        x = self.expand(x)
        x = x * valid[..., None].to(x.dtype)
        x = torch.cat([history.to(x.dtype), x], dim=1)
        padded = nn.functional.pad(x, (0, 0, 0, self.future)) if self.future else x
        mixed = self.depthwise(padded.unsqueeze(2).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return self.project(mixed.squeeze(2)), last_frames(x, self.history)


class Block(nn.Module):
    def __init__(self, config: ConformerConfig) -> None:
        super().__init__()
        self.first_feed_forward = _feed_forward(config) if config.macaron else None
        self.attention = None
        if config.attention:
            relative = config.positions == "relative"
            self.attention = SelfAttention(
                width=config.width, heads=config.heads, relative=relative
            )
        self.convolution = Convolution(config)
        self.feed_forward = _feed_forward(config)
        self.norm = nn.LayerNorm(config.width)
        self.dropout = Dropout(config.dropout)

    def forward(
        self, x: Tensor, valid: Tensor, view: View, state: BlockState
    ) -> tuple[Tensor, BlockState]:
        cache, history = state
        ff_scale = 1.0
        if self.first_feed_forward is not None:
            ff_scale = 0.5
            x = x.add(self.dropout(self.first_feed_forward(x)), alpha=ff_scale)
        if self.attention is not None:
            update, cache = self.attention(x, view, cache)
            x = x + self.dropout(update)
        update, history = self.convolution(x, valid, history)
        x = x + self.dropout(update)
        x = x.add(self.dropout(self.feed_forward(x)), alpha=ff_scale)
        return self.norm(x), BlockState(cache, history)


class Recurrence(nn.Module):
    """The LSTM. In series, as in the paper, it starts to learn much later than as a residual."""

    def __init__(self, config: LstmConfig, *, width: int, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, config.width, config.layers, batch_first=True)
        self.projection = nn.Linear(config.width, width) if config.residual else None
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        # Not every device has a bfloat16 LSTM.
        with torch.autocast(x.device.type, enabled=False):
            output, ends = self.lstm(x.float(), state.permute(1, 2, 0, 3).contiguous().unbind())
        state = torch.stack(ends).permute(2, 0, 1, 3)
        if self.projection is None:
            return self.dropout(output), state
        return x + self.dropout(self.projection(output)), state


class Conformer(nn.Module):
    def __init__(self, config: ConformerConfig) -> None:
        super().__init__()
        self.config = config
        self.dropout = Dropout(config.dropout)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.recurrence = None
        self.output_width = config.width
        if config.lstm.layers:
            self.recurrence = Recurrence(config.lstm, width=config.width, dropout=config.dropout)
            self.output_width = config.width if config.lstm.residual else config.lstm.width

    def initial_state(self, batch: int, cached: int) -> ConformerState:
        config, zeros = self.config, next(self.parameters()).new_zeros
        empty = zeros(batch, config.heads, cached, config.width // config.heads)
        block = BlockState(Cache(empty, empty), zeros(batch, config.history, config.width))
        return ConformerState(
            offset=zeros(batch, dtype=torch.int64),
            blocks=[block] * config.layers,
            lstm=zeros(batch, 2, config.lstm.layers, config.lstm.width),
        )

    def forward(
        self, x: Tensor, lengths: Tensor, state: ConformerState, chunking: Chunking | None
    ) -> tuple[Tensor, ConformerState]:
        """The state keeps its shape: the attention cache stays as long as it came in."""
        frames = x.shape[1]
        valid = valid_frames(lengths, frames)
        cached = int(state.blocks[0].attention.keys.shape[2])
        view = make_view(valid, state.offset, cached, chunking)
        if self.config.positions == "absolute":
            positions = state.offset[:, None] + torch.arange(frames, device=x.device)
            x = x + sinusoids(positions, self.config.width).to(x.dtype)
        x = self.dropout(x)
        blocks = []
        for block, block_state in zip(self.blocks, state.blocks, strict=True):
            x, (cache, history) = block(x, valid, view, block_state)
            blocks.append(
                BlockState(Cache(*(last_frames(part, cached) for part in cache)), history)
            )
        lstm = state.lstm
        if self.recurrence is not None:
            x, lstm = self.recurrence(x, lstm)
        return x, ConformerState(state.offset + lengths, blocks, lstm)
