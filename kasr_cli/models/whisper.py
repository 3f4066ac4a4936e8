"""Whisper's encoder (Radford et al., 2022) in the place of the front end.

It takes the audio at its true length, not padded to 30 seconds. Its parts have the names that they
have in a Hugging Face checkpoint.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

from kasr_cli.audio.whisper import BINS
from kasr_cli.models.attention import as_attn_mask, split_heads
from kasr_cli.models.config import WHISPER_HEAD_WIDTH, WHISPER_STRIDE, PretrainedConfig
from kasr_cli.models.frontend import FrontendState
from kasr_cli.models.layers import Dropout, valid_frames


class _Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = width // WHISPER_HEAD_WIDTH
        self.q_proj, self.v_proj, self.out_proj = (nn.Linear(width, width) for _ in range(3))
        self.k_proj = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, attn_mask: Tensor) -> Tensor:
        queries, keys, values = (
            split_heads(f(x), self.heads) for f in (self.q_proj, self.k_proj, self.v_proj)
        )
        context = scaled_dot_product_attention(queries, keys, values, attn_mask.to(queries.dtype))
        return self.out_proj(context.transpose(1, 2).flatten(2))


class _Layer(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.self_attn_layer_norm, self.self_attn = nn.LayerNorm(width), _Attention(width)
        self.final_layer_norm = nn.LayerNorm(width)
        self.fc1, self.fc2 = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, attn_mask: Tensor) -> Tensor:
        x = x + self.dropout(self.self_attn(self.self_attn_layer_norm(x), attn_mask))
        return x + self.dropout(self.fc2(gelu(self.fc1(self.final_layer_norm(x)))))


def _padding_mask(lengths: Tensor, frames: int) -> Tensor:
    return as_attn_mask(valid_frames(lengths, frames))[:, None, None]


class WhisperEncoder(nn.Module):
    def __init__(self, config: PretrainedConfig) -> None:
        super().__init__()
        self.width, self.frozen = config.width, config.layers - config.tuned_layers
        self.conv1 = nn.Conv1d(BINS, self.width, 3, padding=1).requires_grad_(False)
        self.conv2 = nn.Conv1d(self.width, self.width, 3, WHISPER_STRIDE, 1).requires_grad_(False)
        self.layers = nn.ModuleList(
            _Layer(self.width, config.dropout * (at >= self.frozen)).requires_grad_(
                at >= self.frozen
            )
            for at in range(config.layers)
        )
        self.layer_norm = nn.LayerNorm(self.width)

    def frozen_part(self, features: Tensor, lengths: Tensor) -> Tensor:
        """[batch, frames, bins] to [batch, half the frames, width]."""
        # With the padding zeroed, an utterance gets the same output in a batch as alone.
        valid = valid_frames(lengths, features.shape[1])[:, None]
        x = gelu(self.conv1(features.transpose(1, 2) * valid)) * valid
        x = gelu(self.conv2(x)).transpose(1, 2)
        rates = torch.logspace(0, -math.log10(10_000), self.width // 2).to(x.device)
        angles = torch.arange(x.shape[1], device=x.device)[:, None] * rates
        x = x + torch.cat([angles.sin(), angles.cos()], dim=1)
        attn_mask = _padding_mask(lengths // WHISPER_STRIDE, x.shape[1])
        for layer in self.layers[: self.frozen]:
            x = layer(x, attn_mask)
        return x

    def tuned_part(self, x: Tensor, lengths: Tensor) -> Tensor:
        """`lengths` count feature frames here too."""
        attn_mask = _padding_mask(lengths // WHISPER_STRIDE, x.shape[1])
        for layer in self.layers[self.frozen :]:
            x = layer(x, attn_mask)
        return self.layer_norm(x)


class WhisperFrontend(nn.Module):
    def __init__(self, config: PretrainedConfig, *, subsampling: int, width: int) -> None:
        super().__init__()
        self.subsampling, self.joined = subsampling, subsampling // WHISPER_STRIDE
        self.pretrained, self.dropout = WhisperEncoder(config), Dropout(config.dropout)
        self.projection = nn.Linear(self.joined * config.width, width)
        self.norm = nn.LayerNorm(width)

    def initial_state(self, batch: int) -> FrontendState:
        return []

    def forward(
        self, x: Tensor, lengths: Tensor, state: FrontendState, masked: Tensor | None
    ) -> tuple[Tensor, Tensor, FrontendState]:
        """Takes features, or from training's cache what the frozen part made of them."""
        if masked is not None:
            x = x.masked_fill(masked, 0)
        if x.shape[2] == BINS:
            x = self.pretrained.frozen_part(x, lengths)
        x = self.dropout(self.pretrained.tuned_part(x, lengths))
        frames = x.shape[1] // self.joined
        x = x[:, : frames * self.joined].reshape(x.shape[0], frames, self.projection.in_features)
        return self.norm(self.projection(x)), lengths // self.subsampling, state
