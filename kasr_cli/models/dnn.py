"""The sliding-window DNN encoder, which the LSTMs are measured against."""

import torch
from torch import Tensor, nn

from kasr_cli.models.attention import Chunking
from kasr_cli.models.config import DnnConfig
from kasr_cli.models.layers import Dropout, last_frames


class Dnn(nn.Module):
    """The window ends at the frame in hand, so it streams. A head's delay moves it ahead.

    Its state is the window's earlier frames: [batch, window - 1, width].
    """

    def __init__(self, config: DnnConfig) -> None:
        super().__init__()
        self.config = config
        self.output_width = config.hidden
        inputs = [config.window * config.width] + [config.hidden] * (config.layers - 1)
        self.layers = nn.Sequential(
            *(
                part
                for size in inputs
                for part in (nn.Linear(size, config.hidden), nn.ReLU(), Dropout(config.dropout))
            )
        )

    def initial_state(self, batch: int, cached: int) -> Tensor:
        return next(self.parameters()).new_zeros(batch, self.config.window - 1, self.config.width)

    def forward(
        self, x: Tensor, lengths: Tensor, state: Tensor, chunking: Chunking | None
    ) -> tuple[Tensor, Tensor]:
        known, earlier = torch.cat([state.to(x.dtype), x], dim=1), self.config.window - 1
        shifted = [known[:, start : start - earlier or None] for start in range(earlier + 1)]
        return self.layers(torch.cat(shifted, dim=2)), last_frames(known, earlier)
