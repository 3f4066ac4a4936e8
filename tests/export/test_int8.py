"""Layers stay in float only as far as accuracy needs."""

import re

import onnx
import pytest
import torch

from kasr_cli.models.description import read_description
from kasr_cli.models.folder import load_model, save_model


@pytest.fixture(scope="module")
def fragile(model, tmp_path_factory):
    """The last layer ignores one channel of its input, which dwarfs the others."""
    network, units = load_model(model)
    layer = network.head.projection
    network.encoder.recurrence.projection.bias.data[0] += 3000
    with torch.no_grad():
        layer.weight[:, 0] = 0
    folder = tmp_path_factory.mktemp("fragile") / "model"
    save_model(network, units, read_description(model).trained, folder)
    return folder


def float_layers(folder):
    graph = onnx.load(folder / "model.onnx").graph
    weights = {x.name for x in graph.initializer}
    return [x.name for x in graph.node if x.op_type == "MatMul" and weights & set(x.input)]


@pytest.mark.parametrize("with_dev", [True, False])
def test_only_the_sensitive_layer_stays_in_float(kasr, fragile, small, tmp_path, with_dev):
    log = kasr("export", fragile, tmp_path, "--int8", *["--dev", small.features] * with_dev).err
    assert "1 of " in log
    assert float_layers(tmp_path) == ["/head/projection/MatMul"]
    if with_dev:
        first, last = re.findall(r"([\d.]+)% in int8, and ([\d.]+)% in float", log)
        assert float(first[0]) > float(first[1]) + 10
        assert float(last[0]) <= float(last[1]) + 1


def test_a_sound_model_is_all_int8(kasr, model, small, tmp_path):
    assert "Add --int8" in kasr.refuses("export", model, tmp_path, "--dev", small.features)
    assert "stay in float" not in kasr("export", model, tmp_path, "--int8").err
    assert float_layers(tmp_path) == []
