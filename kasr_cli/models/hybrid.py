"""The hybrid head: a phone for every frame, learnt from alignments and decoded through a graph."""

import torch
from torch import Tensor, nn

from kasr_cli.models.ctc import CtcHead, Targets, consistency_loss
from kasr_cli.models.layers import valid_frames

_NEVER = -20.0


class HybridHead(CtcHead):
    """It scores frames as CTC's head does, and takes its place in the searches and the export."""

    log_priors: Tensor

    def __init__(self, *, width: int, units: int) -> None:
        super().__init__(width=width, units=units)
        self.register_buffer("log_priors", torch.zeros(units))

    @torch.no_grad()
    def set_priors(self, frame_counts: Tensor) -> None:
        """From each unit's frames in training. One with none, as the blank, gains nothing."""
        self.log_priors.copy_(
            torch.where(frame_counts > 0, frame_counts / frame_counts.sum(), 1).log()
        )
        # From even odds, a short training leaves rare phones overrated.
        self.projection.bias.copy_(torch.where(frame_counts > 0, self.log_priors, _NEVER))

    def posteriors(self, frames: Tensor) -> Tensor:
        return super().forward(frames)

    def forward(self, frames: Tensor) -> Tensor:
        """Log-likelihoods: the posteriors over the priors, scaled to add up to 1 in each frame."""
        scores: Tensor = self.projection(frames)
        return (scores.float() - self.log_priors).log_softmax(dim=-1)

    def loss(self, frames: Tensor, lengths: Tensor, targets: Targets) -> Tensor:
        """The batch's summed cross-entropy. The targets have a label for each frame."""
        log_probs, longest = self.posteriors(frames), targets.labels.shape[1]
        losses = nn.functional.nll_loss(log_probs[:, :longest].mT, targets.labels, reduction="none")
        loss = losses[valid_frames(targets.label_lengths, longest)].sum()
        if targets.consistency:
            loss = loss + targets.consistency * consistency_loss(log_probs, lengths)
        return loss
