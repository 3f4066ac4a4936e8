"""The CTC head."""

import numpy as np
from torch import Tensor, nn

from kasr_cli.lang.units import BLANK_ID


def frames_needed(labels: np.ndarray) -> int:
    """The fewest output frames that can spell these labels: a blank must part each repeat."""
    return max(1, len(labels) + int(np.count_nonzero(labels[1:] == labels[:-1])))


class CtcHead(nn.Module):
    def __init__(self, *, width: int, units: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, units)

    def forward(self, frames: Tensor) -> Tensor:
        """[batch, frames, width] to log-probabilities, [batch, frames, units]."""
        scores: Tensor = self.projection(frames)
        return scores.float().log_softmax(dim=2)

    def loss(self, frames: Tensor, lengths: Tensor, labels: Tensor, counts: Tensor) -> Tensor:
        """The batch's summed loss. `labels` is [batch, most labels], and `counts` its lengths."""
        log_probs = self(frames).transpose(0, 1)
        return nn.functional.ctc_loss(log_probs, labels, lengths, counts, BLANK_ID, "sum")
