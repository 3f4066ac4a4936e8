import torch

from kasr_cli.export.smoothing import smooth
from tests.models.test_whisper import build, fbank, whole


def test_smoothing_shrinks_large_channels_and_changes_no_output():
    model, features, inputs = build(delay_ms=80), fbank(200), []
    layer = model.frontend.pretrained.layers[1]
    # Channel 0 is always loud. Channel 1 is silent while smoothing listens, and loud later.
    layer.fc1.bias[:2] = torch.tensor([200, -50])
    before = whole(model, features)
    smooth(model)
    torch.testing.assert_close(whole(model, features), before, atol=1e-3, rtol=0)
    layer.fc1.bias[1] = 2
    layer.fc2.register_forward_pre_hook(lambda _, x: inputs.append(x[0][0].amax(dim=0)))
    whole(model, features)
    assert inputs[0][0] < 15 * inputs[0][2:].max()
    assert inputs[0][1] < 3 * inputs[0][2:].max()
