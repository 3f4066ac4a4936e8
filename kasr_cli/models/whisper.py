"""Whisper's encoder (Radford et al., 2022) in the place of the front end.

It takes the audio at its true length, not padded to 30 seconds. A causal one takes fbank and runs
on a stream. The parts have the names that they have in a Hugging Face checkpoint.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, linear

from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.audio.whisper import BINS
from kasr_cli.audio.whisper_map import FLOOR, fbank_map
from kasr_cli.models.attention import Cache, Chunking, attend, fused_attention, make_view
from kasr_cli.models.config import WHISPER_HEAD_WIDTH, WHISPER_STRIDE, PretrainedConfig
from kasr_cli.models.layers import Dropout, last_frames, valid_frames

POSITIONS = 1500  # Whisper knows no more, so a longer stream goes round them
_REACH = POSITIONS // 2  # so that no frame sees two of one position
_KERNEL = 3


class WhisperState(NamedTuple):
    """All zeros is the start. Counts are in Whisper's own frames of 20 ms."""

    position: Tensor  # [batch]
    filled: Tensor  # [batch]: how much of the caches
    features: Tensor  # [batch, the convolutions' frames of history, bins]
    caches: list[Cache]


class WhisperFrontendState(NamedTuple):
    pretrained: WhisperState
    delayed: Tensor  # [batch, the delay's output frames, the width of one]


def pool(x: Tensor, count: int) -> Tensor:
    """The mean of each `count` frames of [batch, frames, width]."""
    return x if count == 1 else x.reshape(x.shape[0], -1, count, int(x.shape[2])).mean(dim=2)


def _convolve(convolution: nn.Conv1d, x: Tensor) -> Tensor:
    """With no padding, on [batch, frames, channels]. As a matrix product it exports in int8."""
    (stride,) = convolution.stride
    taps = [x[:, at : at + 1 - _KERNEL or None : stride] for at in range(_KERNEL)]
    weight = convolution.weight.transpose(1, 2).flatten(1)
    return gelu(linear(torch.cat(taps, dim=2), weight, convolution.bias))


class _Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = width // WHISPER_HEAD_WIDTH
        self.q_proj, self.v_proj, self.out_proj = (nn.Linear(width, width) for _ in range(3))
        self.k_proj = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, attn_mask: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        """The cache comes back as long as it came in."""
        # One product, and sizes that all layers share, make for a quicker exported graph.
        q, k, v, batch = self.q_proj, self.k_proj, self.v_proj, attn_mask.shape[0]
        bias = torch.cat([q.bias, torch.zeros_like(q.bias), v.bias])
        x = linear(x, torch.cat([q.weight, k.weight, v.weight]), bias)
        by_head = x.view(batch, -1, 3 * self.heads, WHISPER_HEAD_WIDTH).transpose(1, 2)
        queries, keys, values = by_head.split([self.heads] * 3, dim=1)
        if cached := int(cache.keys.shape[2]):
            keys = torch.cat([cache.keys.to(keys.dtype), keys], dim=2)
            values = torch.cat([cache.values.to(values.dtype), values], dim=2)
            cache = Cache(last_frames(keys, cached), last_frames(values, cached))
        # Fused attention's memory is not quadratic. It exports to a slower graph.
        if int(keys.shape[2]) > _REACH and not torch.jit.is_tracing():
            context = fused_attention(queries, keys, values, attn_mask)
        else:
            context = attend(queries, keys, values, attn_mask)
        return self.out_proj(context.reshape(batch, -1, self.out_proj.in_features)), cache


class WhisperLayer(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.self_attn_layer_norm, self.self_attn = nn.LayerNorm(width), _Attention(width)
        self.final_layer_norm = nn.LayerNorm(width)
        self.fc1, self.fc2 = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, attn_mask: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        update, cache = self.self_attn(self.self_attn_layer_norm(x), attn_mask, cache)
        x = x + self.dropout(update)
        return x + self.dropout(self.fc2(gelu(self.fc1(self.final_layer_norm(x))))), cache


class WhisperEncoder(nn.Module):
    """`joined` of Whisper's frames make an output frame. The upper layers may run at that rate."""

    from_fbank: Tensor

    def __init__(self, config: PretrainedConfig, *, joined: int = 1, bins: int = BINS) -> None:
        super().__init__()
        self.width, self.frozen = config.width, config.layers - config.tuned_layers
        self.causal, self.joined = config.causal, joined
        self.strides = [1] * (config.layers - config.pooled_layers)
        self.strides += [joined] * config.pooled_layers
        self.register_buffer("from_fbank", torch.from_numpy(fbank_map(bins)), persistent=False)
        self.conv1 = nn.Conv1d(bins, self.width, _KERNEL).requires_grad_(False)
        self.conv2 = nn.Conv1d(self.width, self.width, _KERNEL, WHISPER_STRIDE)
        self.conv2.requires_grad_(False)
        self.layers = nn.ModuleList(
            WhisperLayer(self.width, config.dropout * (at >= self.frozen)).requires_grad_(
                at >= self.frozen
            )
            for at in range(config.layers)
        )
        self.layer_norm = nn.LayerNorm(self.width)

    def initial_state(self, batch: int, cached: int = 0) -> WhisperState:
        """`cached` counts output frames."""
        zeros, heads = self.conv1.weight.new_zeros, self.width // WHISPER_HEAD_WIDTH
        sizes = (cached * self.joined // stride for stride in self.strides)
        return WhisperState(
            position=zeros(batch, dtype=torch.int64),
            filled=zeros(batch, dtype=torch.int64),
            features=zeros(batch, _KERNEL * self.causal, self.conv1.in_channels),
            caches=[Cache(*[zeros(batch, heads, n, WHISPER_HEAD_WIDTH)] * 2) for n in sizes],
        )

    def log_mel(self, fbank: Tensor) -> Tensor:
        """Whisper's features, as nearly as fbank gives them."""
        with torch.autocast(fbank.device.type, enabled=False):
            return (fbank @ self.from_fbank[:-1] + self.from_fbank[-1]).clamp(min=FLOOR)

    def embed(self, x: Tensor, lengths: Tensor, state: WhisperState) -> tuple[Tensor, WhisperState]:
        """Log-mel features, [batch, frames, bins], to [batch, half the frames, width]."""
        if self.causal:
            # Its frames are one input frame earlier than Whisper's, and so need no later one.
            x = torch.cat([state.features, x], dim=1)
            state = state._replace(features=last_frames(x, _KERNEL))
            x = _convolve(self.conv2, _convolve(self.conv1, x))
        else:
            # With the padding zeroed, an utterance gets the same output in a batch as alone.
            valid = valid_frames(lengths, x.shape[1])[..., None]
            for convolution in (self.conv1, self.conv2):
                x = _convolve(convolution, nn.functional.pad(x * valid, (0, 0, 1, 1)))
        positions = state.position[:, None] + torch.arange(x.shape[1], device=x.device)
        if self.causal:
            positions = positions % POSITIONS
            state = state._replace(position=(positions[:, -1] + 1) % POSITIONS)
        rates = torch.logspace(0, -math.log10(10_000), self.width // 2).to(x.device)
        angles = positions[..., None] * rates
        return x + torch.cat([angles.sin(), angles.cos()], dim=2), state

    def forward(
        self,
        x: Tensor,
        lengths: Tensor,
        state: WhisperState,
        chunking: Chunking | None = None,
        layers: slice = slice(None),
    ) -> tuple[Tensor, WhisperState]:
        """Some layers on what `embed` gave, without the last norm. `lengths` count features."""
        caches, stride = list(state.caches), 0
        for at in range(len(self.layers))[layers]:
            if self.strides[at] != stride:
                stride, scale = self.strides[at], self.joined // self.strides[at]
                x = pool(x, stride)
                attn_mask, _ = make_view(
                    valid_frames(lengths // (WHISPER_STRIDE * stride), x.shape[1]),
                    state.filled // stride,
                    int(caches[at].keys.shape[2]),
                    chunking and Chunking(chunking.size * scale, chunking.left * scale),
                    reach=_REACH // stride * self.causal,
                )
            x, caches[at] = self.layers[at](x, attn_mask, caches[at])
        room = int(caches[0].keys.shape[2]) * self.strides[0]
        filled = (state.filled + lengths // WHISPER_STRIDE).clamp(max=room)
        return x, state._replace(filled=filled, caches=caches)

    def frozen_part(self, features: Tensor, lengths: Tensor) -> Tensor:
        """What training may cache of whole utterances."""
        x, state = self.embed(features, lengths, self.initial_state(len(features)))
        return self.forward(x, lengths, state, layers=slice(self.frozen))[0]


class WhisperFrontend(nn.Module):
    def __init__(self, config: PretrainedConfig, *, subsampling: int, width: int) -> None:
        super().__init__()
        self.config, self.subsampling = config, subsampling
        joined = subsampling // WHISPER_STRIDE
        self.pretrained = WhisperEncoder(config, joined=joined)
        self.dropout = Dropout(config.dropout)
        self.frame_width = config.width * joined // self.pretrained.strides[-1]
        self.delay = config.delay_ms // (FRAME_MS * subsampling)
        self.projection = nn.Linear((1 + self.delay) * self.frame_width, width)
        # It starts on the oldest frame alone. Otherwise CTC settles on a shorter delay.
        with torch.no_grad():
            self.projection.weight[:, self.frame_width :] = 0
            self.projection.weight.mul_((1 + self.delay) ** 0.5)
        self.norm = nn.LayerNorm(width)

    def initial_state(self, batch: int, cached: int) -> WhisperFrontendState:
        delayed = self.norm.weight.new_zeros(batch, self.delay, self.frame_width)
        return WhisperFrontendState(self.pretrained.initial_state(batch, cached), delayed)

    def learning_rate_shares(self) -> dict[Tensor, float]:
        """For each of Whisper's weights."""
        config, layers = self.config, self.pretrained.layers
        shares = dict.fromkeys(self.pretrained.parameters(), config.learning_rate_share)
        for depth, layer in enumerate(reversed(layers)):
            share = config.learning_rate_share * config.layer_decay**depth
            shares |= dict.fromkeys(layer.parameters(), share)
        return dict(shares.items())

    def encode(
        self,
        x: Tensor,
        lengths: Tensor,
        state: WhisperState,
        chunking: Chunking | None,
        masked: Tensor | None,
    ) -> tuple[Tensor, WhisperState]:
        """Whisper's output, for features or for what training's cache holds of them."""
        whisper = self.pretrained
        is_cached = not whisper.causal and x.shape[2] != BINS
        if whisper.causal:
            x = whisper.log_mel(x)
        if masked is not None:
            x = x.masked_fill(masked, 0)
        if whisper.causal:
            x = x[:, : x.shape[1] // self.subsampling * self.subsampling]
            lengths = lengths // self.subsampling * self.subsampling
        if not is_cached:
            x, state = whisper.embed(x, lengths, state)
        x, state = whisper(x, lengths, state, chunking, slice(whisper.frozen * is_cached, None))
        return whisper.layer_norm(x), state

    def project(self, x: Tensor, delayed: Tensor) -> tuple[Tensor, Tensor]:
        """From Whisper's output to [batch, output frames, width]."""
        joined = self.frame_width // self.config.width
        x = self.dropout(x)[:, : x.shape[1] // joined * joined]
        x = x.reshape(x.shape[0], -1, self.frame_width)
        if self.delay:
            x = torch.cat([delayed.to(x.dtype), x], dim=1)
            delayed = last_frames(x, self.delay)
            x = torch.cat([x[:, at : at - self.delay or None] for at in range(self.delay + 1)], 2)
        return self.norm(self.projection(x)), delayed
