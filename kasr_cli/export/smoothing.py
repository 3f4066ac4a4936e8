"""SmoothQuant (Xiao et al., 2023), for a pretrained encoder.

A few of its channels are far larger than the rest, and int8 has one scale for a layer's input.
Dividing each channel, and multiplying its weights, shares the range out and changes no output.
"""

import numpy as np
import torch
from torch import Tensor, nn

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.loading import load_audio
from kasr_cli.models.model import SpeechModel
from kasr_cli.utils.recipes import sample_speech

_SMALLEST = 1e-3


@torch.no_grad()
def smooth(model: SpeechModel) -> None:
    layers = [part for part in model.frontend.modules() if isinstance(part, nn.Linear)]
    peaks: dict[nn.Module, Tensor] = {}

    def measure(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        peaks[layer] = inputs[0].abs().amax(dim=(0, 1)).clamp(min=_SMALLEST)

    hooks = [layer.register_forward_pre_hook(measure) for layer in layers]
    # Other recordings than those that the export is checked on.
    speech = np.concatenate([load_audio(path) for path in sample_speech()[-5:]])
    features = torch.from_numpy(compute_features(speech, model.features))
    model.encode(features[None], torch.tensor([len(features)]))
    for hook, layer in zip(hooks, layers, strict=True):
        hook.remove()
        scales = (peaks[layer] / layer.weight.abs().amax(dim=0).clamp(min=_SMALLEST)).sqrt()
        layer.weight.mul_(scales)
        layer.register_forward_pre_hook(lambda _, inputs, by=1 / scales: inputs[0] * by)
