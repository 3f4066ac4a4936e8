"""The attention that all three kinds of network use. No word is padded, so no letter is masked."""

from torch import Tensor, nn

State = tuple[Tensor, ...]
"""All that a decoder knows of its rows. In each tensor they are the first axis."""


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.size = heads, width // heads
        self.queries, self.keys, self.values, self.output = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )

    def _by_head(self, x: Tensor) -> Tensor:
        return x.view(x.shape[0], -1, self.heads, self.size).transpose(1, 2).contiguous()

    def offer(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """From [rows, steps, width], keys and values: [rows, heads, steps, a head's width]."""
        return self._by_head(self.keys(source)), self._by_head(self.values(source))

    def forward(
        self, x: Tensor, keys: Tensor, values: Tensor, hidden: Tensor | None = None
    ) -> Tensor:
        """`hidden`, [queries, keys], is 0 or very negative."""
        scores = self._by_head(self.queries(x)) @ keys.transpose(2, 3) * self.size**-0.5
        if hidden is not None:
            scores = scores + hidden.to(scores.dtype)
        heard = scores.softmax(dim=3) @ values
        return self.output(heard.transpose(1, 2).flatten(2))
