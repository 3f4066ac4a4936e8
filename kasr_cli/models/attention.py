"""Self-attention over the frames in hand and a cache of earlier ones."""

from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor, nn

# Frames that are farther apart than this share one position bias.
_FARTHEST_DISTANCE = 64
_FLOAT16_MASK = -3e4


class Chunking(NamedTuple):
    """A frame sees its own chunk and `left` frames before that. Both count output frames."""

    size: int
    left: int


class Cache(NamedTuple):
    """Each is [batch, heads, frames, a head's width]."""

    keys: Tensor
    values: Tensor


class View(NamedTuple):
    """What each query sees of the keys, which are the cached frames and then those in hand."""

    attn_mask: Tensor  # [batch, 1, queries or 1, keys]: 0, or very negative where a key is hidden
    distances: Tensor  # [queries, keys]: indices into the position bias


def make_view(
    valid: Tensor, offset: Tensor, cached: int, chunking: Chunking | None, reach: int = 0
) -> View:
    """`valid` is [batch, frames]. `offset`, [batch], tells how much of the cache is filled.

    With a `reach`, keys that far from the query are hidden.
    """
    queries = torch.arange(valid.shape[1], device=valid.device)[:, None]
    keys = torch.arange(-cached, valid.shape[1], device=valid.device)
    visible = torch.cat([keys[:cached] >= -offset[:, None], valid], dim=1)[:, None, None]
    if chunking:
        start = queries // chunking.size * chunking.size
        visible = visible & (keys >= start - chunking.left) & (keys < start + chunking.size)
    if reach:
        visible = visible & ((keys - queries).abs() < reach)
    distances = (keys - queries).clamp(-_FARTHEST_DISTANCE, _FARTHEST_DISTANCE)
    return View(as_attn_mask(visible), distances + _FARTHEST_DISTANCE)


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """The Transformer's absolute positions: [...] to [..., width]."""
    index = torch.arange(width, device=positions.device)
    angles = positions[..., None] * 10_000 ** (-(index - index % 2) / width)
    return torch.where(index % 2 == 0, angles.sin(), angles.cos())


def split_heads(x: Tensor, heads: int) -> Tensor:
    """[batch, steps, width] to [batch, heads, steps, a head's width]."""
    return x.view(x.shape[0], -1, heads, int(x.shape[2]) // heads).transpose(1, 2)


def attend(queries: Tensor, keys: Tensor, values: Tensor, *biases: Tensor) -> Tensor:
    """Scaled dot-product attention, from `split_heads` to [batch, steps, heads, a head's width].

    A mask is a bias of 0 or very negative. For a CPU and for export it is written out, since
    torch's fused attention is slower there with a learnt bias.
    """
    if queries.is_cuda:
        return fused_attention(queries, keys, values, *biases)
    scores = (queries * int(queries.shape[3]) ** -0.5) @ keys.transpose(2, 3)
    for bias in biases:
        scores += _as_type(bias, scores.dtype)
    return (scores.softmax(dim=3) @ values).transpose(1, 2)


def fused_attention(queries: Tensor, keys: Tensor, values: Tensor, *biases: Tensor) -> Tensor:
    bias = _as_type(reduce(torch.add, biases), queries.dtype) if biases else None
    return nn.functional.scaled_dot_product_attention(queries, keys, values, bias).transpose(1, 2)


def _as_type(bias: Tensor, dtype: torch.dtype) -> Tensor:
    """In float16, a mask must not become minus infinity."""
    return (bias.clamp(min=_FLOAT16_MASK) if dtype is torch.float16 else bias).to(dtype)


def as_attn_mask(visible: Tensor) -> Tensor:
    """Not minus infinity: a padding frame may see no key at all, and must not become NaN."""
    return torch.where(visible, 0.0, -1e9)


class SelfAttention(nn.Module):
    def __init__(self, *, width: int, heads: int, relative: bool) -> None:
        super().__init__()
        self.width, self.heads = width, heads
        self.norm = nn.LayerNorm(width)
        self.inputs = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        # Untrained attention only blurs frames together, which holds CTC on its plateau.
        nn.init.zeros_(self.output.weight)
        self.position_bias = None
        if relative:
            # Each head starts by preferring near frames, with a reach of its own.
            distances = torch.arange(-_FARTHEST_DISTANCE, _FARTHEST_DISTANCE + 1).abs()
            self.position_bias = nn.Parameter(
                -torch.logspace(-1, -4, heads, 2)[:, None] * distances
            )

    def forward(self, x: Tensor, view: View, cache: Cache) -> tuple[Tensor, Cache]:
        """`x` is [batch, frames, width]. The cache comes back longer by those frames."""
        # Sizes come from what all layers share, so that an exported graph finds them only once.
        batch, (frames, known) = view.attn_mask.shape[0], view.distances.shape
        size = self.width // self.heads
        by_head = self.inputs(self.norm(x)).view(batch, frames, 3 * self.heads, size)
        queries, keys, values = by_head.transpose(1, 2).split([self.heads] * 3, dim=1)
        keys = torch.cat([cache.keys.to(keys.dtype), keys], dim=2)
        values = torch.cat([cache.values.to(values.dtype), values], dim=2)
        biases = [view.attn_mask]
        if self.position_bias is not None:
            bias = self.position_bias.gather(1, view.distances.flatten().expand(self.heads, -1))
            biases.insert(0, bias.view(self.heads, frames, known))
        context = attend(queries, keys, values, *biases)
        return self.output(context.reshape(batch, frames, self.width)), Cache(keys, values)
