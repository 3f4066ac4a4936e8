"""The Transducer head (Graves, 2012): a prediction network and a joint network."""

from importlib import import_module

import torch
from torch import Tensor, nn

from kasr_cli.lang.units import BLANK_ID, NO_LABEL
from kasr_cli.models.config import HeadConfig, TransducerConfig
from kasr_cli.models.ctc import HeadWithCtc, Targets
from kasr_cli.models.exact_loss import ExactLoss, import_torchaudio
from kasr_cli.models.layers import Dropout
from kasr_cli.models.pruned_loss import PrunedLoss
from kasr_cli.utils.errors import UserError


class StatelessPredictor(nn.Module):
    """Sees only the last `context` labels. Its state is all but the oldest of them."""

    def __init__(self, *, units: int, width: int, context: int) -> None:
        super().__init__()
        self.context = context
        self.embedding = nn.Embedding(units, width)
        self.mix = nn.Linear(context * width, width)

    def initial_state(self, batch: int) -> Tensor:
        return torch.full((batch, self.context - 1), NO_LABEL, device=self.mix.weight.device)

    def forward(self, labels: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, labels] to [batch, labels, width]."""
        known = torch.cat([state, labels], dim=1)
        return self.after(known.unfold(1, self.context, 1)), known[:, labels.shape[1] :]

    def after(self, contexts: Tensor) -> Tensor:
        """[..., context] to [..., width]."""
        known = contexts != NO_LABEL
        x = self.embedding(contexts * known) * known[..., None]
        return self.mix(x.flatten(-2)).relu()


class LstmPredictor(nn.Module):
    """Sees every label so far. Its state is [batch, 2, width]: the output and the cells."""

    def __init__(self, *, units: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(units, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)

    def initial_state(self, batch: int) -> Tensor:
        return self.embedding.weight.new_zeros(batch, 2, self.lstm.hidden_size)

    def forward(self, labels: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, labels] to [batch, labels, width]."""
        starts = state.transpose(0, 1).contiguous().split(1)
        # Not every device has a bfloat16 LSTM.
        with torch.autocast(labels.device.type, enabled=False):
            output, ends = self.lstm(self.embedding(labels), starts)
        return output, torch.cat(ends).transpose(0, 1)


class Joint(nn.Module):
    def __init__(self, *, width: int, units: int, concatenate: bool) -> None:
        super().__init__()
        self.mix = nn.Linear(2 * width, width) if concatenate else None
        self.output = nn.Linear(width, units)

    def forward(self, encoder_out: Tensor, predictor_out: Tensor) -> Tensor:
        """Two [..., width] to the units' scores, [..., units]."""
        if self.mix is None:
            x = encoder_out + predictor_out
        else:
            x = self.mix(torch.cat(torch.broadcast_tensors(encoder_out, predictor_out), dim=-1))
        scores: Tensor = self.output(x.tanh())
        return scores


class TransducerHead(HeadWithCtc):
    def __init__(self, config: TransducerConfig, *, width: int, units: int) -> None:
        super().__init__(width=width, units=units, ctc_weight=config.ctc_weight)
        predictor = config.predictor
        self.predictor = (
            LstmPredictor(units=units, width=predictor.width)
            if predictor.type == "lstm"
            else StatelessPredictor(units=units, width=predictor.width, context=predictor.context)
        )
        self.dropout = Dropout(config.dropout)
        self.from_encoder = nn.Linear(width, config.width)
        self.from_predictor = nn.Linear(predictor.width, config.width)
        self.joint = Joint(
            width=config.width, units=units, concatenate=config.joint == "concatenate"
        )
        monotonic = config.alignments == "monotonic"
        self.criterion = (
            PrunedLoss(
                width=config.width, units=units, monotonic=monotonic, band=config.prune_range
            )
            if config.loss == "pruned"
            else ExactLoss(width=config.width, units=units, monotonic=monotonic)
        )

    def predict(self, labels: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The joint's input after each of [batch, labels]. A text's first label is the blank."""
        x, state = self.predictor(labels, state)
        return self.from_predictor(self.dropout(x)), state

    def own_loss(self, frames: Tensor, lengths: Tensor, targets: Targets) -> Tensor:
        labels = nn.functional.pad(targets.labels, (1, 0), value=BLANK_ID)
        predictor_out, _ = self.predict(labels, self.predictor.initial_state(len(labels)))
        inputs = (self.joint, self.from_encoder(frames), predictor_out)
        reference = (lengths, targets.labels, targets.label_lengths)
        if isinstance(self.criterion, PrunedLoss):
            return self.criterion.forward(*inputs, *reference, targets.warmup_fraction)
        return self.criterion.forward(*inputs, *reference)


def check_loss_library(head: HeadConfig) -> None:
    if not isinstance(head, TransducerConfig):
        return
    if head.loss == "exact":
        import_torchaudio()
        return
    try:
        import_module("k2")
    except (ImportError, OSError) as error:
        raise UserError(
            f"model.head.loss is pruned, which needs k2 ({error}). Install the wheel for torch "
            f"{torch.__version__} from https://k2-fsa.github.io/k2/installation/from_wheels.html. "
            "Do not run plain `pip install k2`: that old release replaces your torch. "
            "Or set model.head.loss to exact."
        ) from None
