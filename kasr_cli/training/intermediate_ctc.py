"""Intermediate CTC (Lee and Watanabe, 2021): a second CTC loss, on the encoder's middle block.

Its targets are jamo under any output units. A few dozen labels are soon learnt, where thousands
of syllables can hold a model on CTC's first plateau.
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import BLANK_ID, UNKNOWN_ID, Units
from kasr_cli.models.ctc import CtcHead, Targets
from kasr_cli.models.layers import valid_frames
from kasr_cli.text.hangul import decompose


class IntermediateCtc(nn.Module):
    spellings: Tensor  # [units, most jamo of one], with blanks after each unit's

    def __init__(self, units: Units, width: int) -> None:
        super().__init__()
        ids: dict[str, int] = {}
        spellings = []
        for number, symbol in enumerate(units.symbols):
            is_whole = number in (BLANK_ID, UNKNOWN_ID) or units.kind is UnitKind.PHONE
            parts = [symbol] if is_whole else decompose(symbol)
            spellings.append(torch.tensor([ids.setdefault(part, len(ids)) for part in parts]))
        table = pad_sequence(spellings, batch_first=True, padding_value=BLANK_ID)
        self.register_buffer("spellings", table, persistent=False)
        self.head = CtcHead(width=width, units=len(ids))

    def spelled(self, targets: Targets) -> Targets:
        labels = targets.labels * valid_frames(targets.label_lengths, targets.labels.shape[1])
        jamo = self.spellings[labels].flatten(1)
        is_padding = jamo == BLANK_ID
        order = is_padding.int().argsort(dim=1, stable=True)
        # Fast speech may have frames enough for its syllables, and too few for their jamo.
        return Targets(jamo.gather(1, order), (~is_padding).sum(dim=1), zero_infinity=True)

    def loss(self, frames: Tensor, lengths: Tensor, targets: Targets) -> Tensor:
        return self.head.loss(frames, lengths, self.spelled(targets))
