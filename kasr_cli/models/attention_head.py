"""The attention head: a Transformer decoder. The blank is its sos and eos."""

from collections.abc import Iterable
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from kasr_cli.lang.units import BLANK_ID
from kasr_cli.models.attention import as_attn_mask, attend, sinusoids, split_heads
from kasr_cli.models.config import AttentionConfig
from kasr_cli.models.ctc import HeadWithCtc, Targets
from kasr_cli.models.layers import Dropout, valid_frames

_IGNORED = -1


class Memory(NamedTuple):
    """The encoder's frames, as the decoder attends to them. A batch of one serves many texts."""

    layers: Tensor  # [layers, batch, frames, 2 * width]: keys and values
    valid: Tensor  # [batch, frames]


class Attention(nn.Module):
    def __init__(self, *, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.queries = nn.Linear(width, width)
        self.keys_and_values = nn.Linear(width, 2 * width)
        self.merge = nn.Linear(width, width)

    def forward(self, x: Tensor, memory: Tensor, visible: Tensor) -> Tensor:
        keys, values = (split_heads(part, self.heads) for part in memory.chunk(2, dim=2))
        context = attend(
            split_heads(self.queries(x), self.heads), keys, values, as_attn_mask(visible)
        )
        merged: Tensor = self.merge(context.flatten(2))
        return merged


class DecoderBlock(nn.Module):
    def __init__(self, config: AttentionConfig) -> None:
        super().__init__()
        width, inner = config.width, config.width * config.expansion
        self.text_norm, self.audio_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.to_text = Attention(width=width, heads=config.heads)
        self.to_audio = Attention(width=width, heads=config.heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, inner), nn.SiLU(), nn.Linear(inner, width)
        )
        self.dropout = Dropout(config.dropout)

    def forward(
        self, x: Tensor, cache: Tensor, earlier: Tensor, audio: Tensor, valid: Tensor
    ) -> tuple[Tensor, Tensor]:
        text = self.text_norm(x)
        fresh = self.to_text.keys_and_values(text)
        cache = torch.cat([cache.to(fresh.dtype), fresh], dim=1)
        x = x + self.dropout(self.to_text(text, cache, earlier))
        x = x + self.dropout(self.to_audio(self.audio_norm(x), audio, valid[:, None, None]))
        return x + self.dropout(self.feed_forward(x)), cache


class AttentionHead(HeadWithCtc):
    def __init__(self, config: AttentionConfig, *, width: int, units: int) -> None:
        super().__init__(width=width, units=units, ctc_weight=config.ctc_weight)
        self.config = config
        self.from_encoder = nn.Sequential(
            nn.Linear(width, config.width), nn.LayerNorm(config.width)
        )
        self.embedding = nn.Embedding(units, config.width)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(DecoderBlock(config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.width)
        self.output = nn.Linear(config.width, units)

    def _placed(self, x: Tensor, start: int = 0) -> Tensor:
        positions = torch.arange(start, start + x.shape[1], device=x.device)
        return x + sinusoids(positions, self.config.width)

    def project_encoder(self, frames: Tensor, lengths: Tensor) -> Memory:
        # An encoder with relative positions does not say where in the utterance a frame lies.
        x = self._placed(self.from_encoder(frames))
        blocks = cast(Iterable[DecoderBlock], self.layers)
        layers = torch.stack([block.to_audio.keys_and_values(x) for block in blocks])
        return Memory(layers, valid_frames(lengths, frames.shape[1]))

    def initial_cache(self, batch: int) -> Tensor:
        """[batch, layers, labels so far, 2 * width]: keys and values."""
        return self.output.weight.new_zeros(batch, self.config.layers, 0, 2 * self.config.width)

    def forward(self, labels: Tensor, memory: Memory, cache: Tensor) -> tuple[Tensor, Tensor]:
        """What follows each of [batch, labels]: log-probabilities, [batch, labels, units]."""
        start = cache.shape[2]
        x = self.dropout(self._placed(self.embedding(labels), start))
        positions = torch.arange(start + labels.shape[1], device=x.device)
        earlier = positions <= positions[start:, None]
        caches = []
        for block, own, audio in zip(self.layers, cache.unbind(1), memory.layers, strict=True):
            x, own = block(x, own, earlier, audio, memory.valid)
            caches.append(own)
        return self.output(self.norm(x)).float().log_softmax(dim=2), torch.stack(caches, dim=1)

    def nll(
        self, memory: Memory, labels: Tensor, label_lengths: Tensor, smoothing: float = 0
    ) -> Tensor:
        """Each text's negative log-probability, its end included: [batch]."""
        labels = labels.masked_fill(~valid_frames(label_lengths, labels.shape[1]), BLANK_ID)
        given, wanted = (nn.functional.pad(labels, at, value=BLANK_ID) for at in [(1, 0), (0, 1)])
        wanted = wanted.masked_fill(~valid_frames(label_lengths + 1, wanted.shape[1]), _IGNORED)
        log_probs, _ = self(given, memory, self.initial_cache(len(labels)))
        losses = nn.functional.cross_entropy(
            log_probs.flatten(0, 1),
            wanted.flatten(),
            ignore_index=_IGNORED,
            reduction="none",
            label_smoothing=smoothing,
        )
        return losses.view_as(wanted).sum(dim=1)

    def own_loss(self, frames: Tensor, lengths: Tensor, targets: Targets) -> Tensor:
        memory, smoothing = self.project_encoder(frames, lengths), self.config.label_smoothing
        return self.nll(memory, targets.labels, targets.label_lengths, smoothing).sum()
