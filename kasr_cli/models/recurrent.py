"""The LSTM and LSTMP encoders. Tensors are [batch, frames, width] unless they say otherwise."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from kasr_cli.models.attention import Chunking
from kasr_cli.models.config import LstmEncoderConfig, LstmpConfig
from kasr_cli.models.layers import Dropout


class LayerState(NamedTuple):
    output: Tensor  # [batch, width]
    cells: Tensor  # [batch, cells]


def _recur(
    input_gates: Tensor,
    output: Tensor,
    cells: Tensor,
    recurrent: Tensor,
    projection: Tensor,
    peepholes: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """Sak, Senior and Beaufays (2014), a frame at a time.

    `input_gates`, [frames, batch, 4 cells], is the input's part of the gates, in torch's order.
    """
    to_input, to_forget, to_output = peepholes.unbind()
    outputs = []
    # In training, each indexed frame would get a gradient as large as all of them.
    frames = input_gates if torch.jit.is_scripting() else input_gates.unbind()
    for frame in frames:
        input_gate, forget_gate, update, output_gate = (frame + output @ recurrent).chunk(4, dim=1)
        kept = (forget_gate + to_forget * cells).sigmoid() * cells
        cells = kept + (input_gate + to_input * cells).sigmoid() * update.tanh()
        output = ((output_gate + to_output * cells).sigmoid() * cells.tanh()) @ projection
        outputs.append(output)
    return torch.stack(outputs), output, cells


@cache
def _exportable_recur() -> Callable[..., tuple[Tensor, Tensor, Tensor]]:
    """Tracing would unroll the loop to the example's length, and ONNX's LSTM has no projection."""
    return torch.jit.script(_recur)


class Layer(nn.Module):
    def __init__(self, *, inputs: int, cells: int, projection: int, peepholes: bool) -> None:
        """A projection of 0 is none."""
        super().__init__()
        self.lstm = nn.LSTM(inputs, cells, batch_first=True, proj_size=projection)
        self.peepholes = nn.Parameter(torch.zeros(3, cells)) if peepholes else None
        # The forget gates start open.
        nn.init.ones_(self.lstm.get_parameter("bias_ih_l0")[cells : 2 * cells])

    def initial_state(self, batch: int) -> LayerState:
        lstm, zeros = self.lstm, next(self.parameters()).new_zeros
        return LayerState(
            zeros(batch, lstm.proj_size or lstm.hidden_size), zeros(batch, lstm.hidden_size)
        )

    def forward(self, x: Tensor, state: LayerState) -> tuple[Tensor, LayerState]:
        # Not every device has a bfloat16 LSTM, and cells that add up need the precision.
        with torch.autocast(x.device.type, enabled=False):
            if self.peepholes is not None or (self.lstm.proj_size and torch.jit.is_tracing()):
                return self._frame_by_frame(x.float(), state)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "LSTM with projections is not supported")
                x, (output, cells) = self.lstm(x.float(), (state.output[None], state.cells[None]))
        return x, LayerState(output[0], cells[0])

    def _frame_by_frame(self, x: Tensor, state: LayerState) -> tuple[Tensor, LayerState]:
        inputs, recurrent, bias, other_bias, projection = self.lstm.parameters()
        input_gates = nn.functional.linear(x.transpose(0, 1), inputs, bias + other_bias)
        cells = self.lstm.hidden_size
        peepholes = x.new_zeros(3, cells) if self.peepholes is None else self.peepholes
        recur = _exportable_recur() if torch.jit.is_tracing() else _recur
        outputs, *after = recur(input_gates, *state, recurrent.T, projection.T, peepholes)
        return outputs.transpose(0, 1), LayerState(*after)


def _backwards(x: Tensor, lengths: Tensor) -> Tensor:
    """Each utterance from its last frame to its first. Its padding stays behind it."""
    frames = torch.arange(x.shape[1], device=x.device)
    order = (lengths[:, None] - 1 - frames).clamp(min=0)
    return x.gather(1, order[..., None].expand_as(x))


class RecurrentEncoder(nn.Module):
    def __init__(self, config: LstmEncoderConfig | LstmpConfig) -> None:
        super().__init__()
        both_ways = isinstance(config, LstmEncoderConfig) and config.bidirectional
        self.output_width = config.width * (2 if both_ways else 1)
        self.residual = config.residual
        self.dropout = Dropout(config.dropout)

        def layer(inputs: int) -> Layer:
            if isinstance(config, LstmEncoderConfig):
                return Layer(inputs=inputs, cells=config.width, projection=0, peepholes=False)
            cells, peepholes = config.cells, config.peepholes
            return Layer(inputs=inputs, cells=cells, projection=config.width, peepholes=peepholes)

        self._inputs = [config.width] + [self.output_width] * (config.layers - 1)
        self.layers = nn.ModuleList(map(layer, self._inputs))
        self.backward_layers = nn.ModuleList(map(layer, self._inputs if both_ways else []))

    def initial_state(self, batch: int, cached: int) -> list[LayerState]:
        return [layer.initial_state(batch) for layer in self.layers if isinstance(layer, Layer)]

    def forward(
        self, x: Tensor, lengths: Tensor, state: list[LayerState], chunking: Chunking | None
    ) -> tuple[Tensor, list[LayerState]]:
        after = []
        for depth, (layer, before) in enumerate(zip(self.layers, state, strict=True)):
            update, layer_state = layer(x, before)
            if self.backward_layers:
                start = LayerState(*map(torch.zeros_like, before))
                backward, _ = self.backward_layers[depth](_backwards(x, lengths), start)
                update = torch.cat([update, _backwards(backward, lengths)], dim=2)
            is_added = self.residual and self._inputs[depth] == self.output_width
            x = x + self.dropout(update) if is_added else self.dropout(update)
            after.append(layer_state)
        return x, after
