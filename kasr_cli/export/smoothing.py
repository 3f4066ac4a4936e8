"""SmoothQuant (Xiao et al., 2023), for a pretrained encoder.

A few of its channels are far larger than the rest, and int8 has one scale for a layer's input.
Dividing each channel, and multiplying its weights, shares the range out and changes no output.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.loading import load_audio
from kasr_cli.models.model import SpeechModel
from kasr_cli.models.whisper import WhisperFrontend, WhisperLayer
from kasr_cli.utils.recipes import sample_speech

_SMALLEST, _USUAL_SHARE = 1e-3, 0.9


class _Site(NamedTuple):
    reader: nn.Module  # whose input it is
    products: list[nn.Linear]  # that take that input
    source: nn.Linear | nn.LayerNorm | None = None  # whose weights can do the dividing


def _sites(frontend: WhisperFrontend) -> Iterator[_Site]:
    for layer in frontend.pretrained.layers:
        assert isinstance(layer, WhisperLayer)
        own = layer.self_attn
        yield _Site(own, [own.q_proj, own.k_proj, own.v_proj], layer.self_attn_layer_norm)
        yield _Site(own.out_proj, [own.out_proj], own.v_proj)
        yield _Site(layer.fc1, [layer.fc1], layer.final_layer_norm)
        yield _Site(layer.fc2, [layer.fc2])
    yield _Site(frontend.projection, [frontend.projection])


@torch.no_grad()
def smooth(model: SpeechModel) -> None:
    if not isinstance(model.frontend, WhisperFrontend):
        return
    sites = list(_sites(model.frontend))
    peaks: dict[nn.Module, Tensor] = {}

    def measure(reader: nn.Module, inputs: tuple[Tensor]) -> None:
        found = inputs[0].abs().amax(dim=(0, 1))
        # A channel that is quiet here may be loud on other speech, so only the largest shrink.
        peaks[reader] = found.clamp(min=max(_SMALLEST, float(found.quantile(_USUAL_SHARE))))

    hooks = [site.reader.register_forward_pre_hook(measure) for site in sites]
    # Other recordings than those that the export is checked on.
    speech = np.concatenate([load_audio(path) for path in sample_speech()[-5:]])
    features = torch.from_numpy(compute_features(speech, model.features))
    model.encode(features[None], torch.tensor([len(features)]))
    for hook, (reader, products, source) in zip(hooks, sites, strict=True):
        hook.remove()
        largest = torch.cat([product.weight for product in products]).abs().amax(dim=0)
        scales = (peaks[reader] / largest.clamp(min=_SMALLEST)).sqrt()
        for product in products:
            product.weight.mul_(scales)
        if source:
            source.weight.view(len(scales), -1).div_(scales[:, None])
            source.bias.div_(scales)
        else:
            reader.register_forward_pre_hook(lambda _, inputs, by=1 / scales: inputs[0] * by)
