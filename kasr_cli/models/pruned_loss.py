"""The pruned RNN-T loss (Kuang et al., 2022), from k2.

This file imports nothing of kasr and runs on Python 3.9, where `make test-k2` has a real k2.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

_BLANK_ID = 0


class PrunedLoss(nn.Module):
    """A simple joint finds a band of likely alignments, and the real one runs only inside it."""

    def __init__(self, *, width: int, units: int, monotonic: bool, band: int) -> None:
        super().__init__()
        self.heard_output = nn.Linear(width, units)
        self.predicted_output = nn.Linear(width, units)
        self.kind = "modified" if monotonic else "regular"
        self.band = band

    def forward(
        self,
        joint: Callable[[Tensor, Tensor], Tensor],
        encoder_out: Tensor,  # [batch, frames, width]
        predictor_out: Tensor,  # [batch, labels + 1, width]
        lengths: Tensor,
        labels: Tensor,  # [batch, labels]
        label_lengths: Tensor,
        warmup_fraction: float,
    ) -> Tensor:
        """The batch's summed loss. An untrained band is wrong, so it counts little at first."""
        simple, pruned = self.both(
            joint, encoder_out, predictor_out, lengths, labels, label_lengths
        )
        return (1 - 0.5 * warmup_fraction) * simple + (0.1 + 0.9 * warmup_fraction) * pruned

    def both(
        self,
        joint: Callable[[Tensor, Tensor], Tensor],
        encoder_out: Tensor,
        predictor_out: Tensor,
        lengths: Tensor,
        labels: Tensor,
        label_lengths: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The simple joint's loss over all alignments, and the real one's within the band."""
        import k2

        starts = torch.zeros_like(lengths)
        boundary = torch.stack([starts, starts, label_lengths, lengths], dim=1)
        lattice = {
            "symbols": labels,
            "termination_symbol": _BLANK_ID,
            "boundary": boundary,
            "rnnt_type": self.kind,
            "reduction": "sum",
        }
        by_frame, by_label = self.heard_output(encoder_out), self.predicted_output(predictor_out)
        with torch.autocast(encoder_out.device.type, enabled=False):
            # Not k2's smoothed loss. Its predictor-only term scores blanks too, and so draws the
            # band to where the next label is foreseen, which is before a causal encoder hears it.
            simple, occupancies = k2.rnnt_loss_simple(
                lm=by_label.float(),
                am=by_frame.float(),
                return_grad=True,
                **lattice,
            )
        ranges = k2.get_rnnt_prune_ranges(*occupancies, boundary, self.band)
        scores = joint(*k2.do_rnnt_pruning(encoder_out, predictor_out, ranges))
        with torch.autocast(encoder_out.device.type, enabled=False):
            return simple, k2.rnnt_loss_pruned(scores.float(), ranges=ranges, **lattice)
