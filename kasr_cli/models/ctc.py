"""The CTC head. The other heads carry one too, as an aid to training."""

import operator
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from kasr_cli.lang.units import BLANK_ID
from kasr_cli.models.layers import valid_frames

_MIN_PRIOR = 1e-3


class Targets(NamedTuple):
    """A batch's labels, and the settings of its loss."""

    labels: Tensor  # [batch, most labels]
    label_lengths: Tensor  # [batch]
    consistency: float = 0  # the weight of `consistency_loss`
    warmup_fraction: float = 1  # how far the warm-up has come, from 0 to 1
    zero_infinity: bool = False  # no CTC loss for an utterance with too few frames


def frames_needed(labels: Sequence[int]) -> int:
    """The fewest output frames that can spell these labels: a blank must part each repeat."""
    return max(1, len(labels) + sum(map(operator.eq, labels[1:], labels)))


class CtcHead(nn.Module):
    def __init__(self, *, width: int, units: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, units)

    def forward(self, frames: Tensor) -> Tensor:
        """[..., width] to log-probabilities, [..., units]."""
        scores: Tensor = self.projection(frames)
        return scores.float().log_softmax(dim=-1)

    @torch.no_grad()
    def divide_by_prior(self, counts: Tensor, scale: float) -> None:
        """Favour common labels less, since a language model favours them a second time.

        `counts` are the training labels'. A label of usual frequency keeps its odds to the blank.
        """
        shares = counts / counts.sum()
        log_prior = (shares + _MIN_PRIOR).log()
        log_prior -= shares @ log_prior
        log_prior[BLANK_ID] = 0
        self.projection.bias.sub_(log_prior.to(self.projection.bias), alpha=scale)

    def loss(self, frames: Tensor, lengths: Tensor, targets: Targets) -> Tensor:
        """The batch's summed loss."""
        log_probs = self(frames)
        loss = nn.functional.ctc_loss(
            log_probs.transpose(0, 1),
            targets.labels,
            lengths,
            targets.label_lengths,
            BLANK_ID,
            "sum",
            targets.zero_infinity,
        )
        if targets.consistency:
            loss = loss + targets.consistency * consistency_loss(log_probs, lengths)
        return loss


class HeadWithCtc(nn.Module):
    """A head whose own loss is mixed with that of CTC on the same frames."""

    def __init__(self, *, width: int, units: int, ctc_weight: float) -> None:
        super().__init__()
        self.ctc = CtcHead(width=width, units=units) if ctc_weight else None
        self.ctc_weight = ctc_weight

    def own_loss(self, frames: Tensor, lengths: Tensor, targets: Targets) -> Tensor:
        raise NotImplementedError

    def loss(self, frames: Tensor, lengths: Tensor, targets: Targets) -> Tensor:
        loss = self.own_loss(frames, lengths, targets)
        if self.ctc is None:
            return loss
        return loss.lerp(self.ctc.loss(frames, lengths, targets), self.ctc_weight)


def consistency_loss(log_probs: Tensor, lengths: Tensor) -> Tensor:
    """CR-CTC (Yao et al., 2024): each half of the batch learns the other's frame distributions."""
    other = log_probs.detach().roll(len(log_probs) // 2, dims=0)
    divergence = nn.functional.kl_div(log_probs, other, reduction="none", log_target=True)
    return (divergence.sum(dim=2) * valid_frames(lengths, log_probs.shape[1])).sum()
