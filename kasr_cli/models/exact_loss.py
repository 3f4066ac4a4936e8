"""The RNN-T loss over all alignments, in bounded memory.

At a node of the lattice, which is a frame and a count of labels so far, only two probabilities
matter: the blank's and the next label's. So the joint network runs on a piece of the nodes at a
time, only those two are kept, and torchaudio sums over a lattice with two symbols.
"""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from kasr_cli.lang.units import BLANK_ID
from kasr_cli.models.layers import valid_frames
from kasr_cli.utils.errors import UserError

# The values in a piece's largest tensor. A CPU is fastest on what fits its cache.
_PIECE_VALUES = {"cpu": 2**20, "cuda": 2**26}


class ExactLoss(nn.Module):
    """With `monotonic`, a label moves on by a frame as a blank does, so a frame has one symbol."""

    def __init__(self, *, width: int, units: int, monotonic: bool) -> None:
        super().__init__()
        self.node_values = max(width, units)
        self.monotonic = monotonic

    def forward(
        self,
        joint: Callable[[Tensor, Tensor], Tensor],
        encoder_out: Tensor,  # [batch, frames, width]
        predictor_out: Tensor,  # [batch, labels + 1, width]
        lengths: Tensor,
        labels: Tensor,  # [batch, labels]
        label_lengths: Tensor,
    ) -> Tensor:
        """The batch's summed loss."""
        # Counted in blanks rather than frames, the monotonic lattice has the standard one's shape.
        # Its last node lies past the last frame, and keeps the log-probability 0.
        rows = lengths - label_lengths + 1 if self.monotonic else lengths
        inside = valid_frames(rows, int(rows.max()))[:, :, None]
        inside = inside & valid_frames(label_lengths + 1, int(label_lengths.max()) + 1)[:, None]
        nodes = inside.nonzero()
        if self.monotonic:
            nodes = nodes[nodes[:, 1] + nodes[:, 2] < lengths[nodes[:, 0]]]
        next_labels = nn.functional.pad(labels, (0, 1))
        choices = torch.stack([torch.full_like(next_labels, BLANK_ID), next_labels], dim=2)

        def blank_and_label(piece: Tensor) -> Tensor:
            utterance, row, count = piece.unbind(1)
            frame = row + count if self.monotonic else row
            scores = joint(
                _pick(encoder_out, utterance, frame), _pick(predictor_out, utterance, count)
            )
            return scores.float().log_softmax(dim=1).gather(1, choices[utterance, count])

        size = max(1, _PIECE_VALUES[encoder_out.device.type] // self.node_values)
        # Each piece is computed again for its gradient, so no two are ever held together.
        pieces = [
            checkpoint(blank_and_label, piece, use_reentrant=False, preserve_rng_state=False)
            for piece in nodes.split(size)
        ]
        lattice = torch.zeros(*inside.shape, 2, device=encoder_out.device)
        lattice = lattice.index_put(nodes.unbind(1), torch.cat(pieces))
        return _sum_over_paths(lattice, rows, label_lengths)


def _pick(x: Tensor, utterance: Tensor, position: Tensor) -> Tensor:
    """`x[utterance, position]`, with a much faster gradient."""
    return x.flatten(0, 1).index_select(0, utterance * x.shape[1] + position)


def _sum_over_paths(lattice: Tensor, rows: Tensor, label_lengths: Tensor) -> Tensor:
    """`lattice` is [batch, rows, labels + 1, 2]: the log-probabilities of blank and label."""
    # torchaudio's CUDA kernels skip a lattice of one row or one column. It has only one path.
    is_line = (rows == 1) | (label_lengths == 0)
    blanks = lattice[torch.arange(len(rows)), :, label_lengths, 0]
    along = (blanks * valid_frames(rows, lattice.shape[1])).sum(dim=1)
    along = along + (lattice[:, 0, :, 1] * valid_frames(label_lengths, lattice.shape[2])).sum(dim=1)
    loss = -(along * is_line).sum()
    if is_line.all():
        return loss
    rows, label_lengths = rows[~is_line].int(), label_lengths[~is_line].int()
    lattice = lattice[~is_line, : rows.max(), : label_lengths.max() + 1].contiguous()
    targets = rows.new_ones(len(lattice), lattice.shape[2] - 1)
    return loss + import_torchaudio().functional.rnnt_loss(
        lattice, targets, rows, label_lengths, 0, reduction="sum", fused_log_softmax=False
    )


def import_torchaudio() -> ModuleType:
    try:
        return import_module("torchaudio")
    except (ImportError, OSError) as error:
        raise UserError(
            "The Transducer's exact loss needs torchaudio, which does not load beside torch "
            f"{torch.__version__} ({error}). The usual cause is a CUDA build of torchaudio with a "
            "CPU-only torch. Install the two from one source: "
            "pip install --force-reinstall torch torchaudio"
        ) from None
