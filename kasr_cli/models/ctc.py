"""The CTC head."""

import numpy as np
from torch import Tensor, nn

from kasr_cli.lang.units import BLANK_ID
from kasr_cli.models.layers import valid_frames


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

    def loss(
        self, frames: Tensor, lengths: Tensor, labels: Tensor, counts: Tensor, consistency: float
    ) -> Tensor:
        """The batch's summed loss. `labels` is [batch, most labels], and `counts` its lengths."""
        log_probs = self(frames)
        loss = nn.functional.ctc_loss(
            log_probs.transpose(0, 1), labels, lengths, counts, BLANK_ID, "sum"
        )
        return loss + consistency * disagreement(log_probs, lengths) if consistency else loss


def disagreement(log_probs: Tensor, lengths: Tensor) -> Tensor:
    """CR-CTC (Yao et al., 2024): each half of the batch learns the other's frame distributions."""
    other = log_probs.detach().roll(len(log_probs) // 2, dims=0)
    divergence = nn.functional.kl_div(log_probs, other, reduction="none", log_target=True)
    return (divergence.sum(dim=2) * valid_frames(lengths, log_probs.shape[1])).sum()
