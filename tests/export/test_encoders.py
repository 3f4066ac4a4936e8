import json

import numpy as np
import pytest
import sherpa_onnx
import torch

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.lang.folder import load_units
from kasr_cli.models.config import ModelConfig
from kasr_cli.models.description import TrainingSummary
from kasr_cli.models.folder import save_model
from kasr_cli.models.model import SpeechModel
from kasr_cli.text.hangul import compose
from tests.helpers import RATE, speech, write_audio

LSTMP = {"type": "lstmp", "width": 64, "cells": 128}


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"encoder": {"type": "lstm", "width": 64}}, "streaming-ctc"),
        ({"encoder": {"type": "lstm", "width": 64, "bidirectional": True}}, "offline-ctc"),
        ({"encoder": LSTMP, "frontend": {"channels": []}}, "streaming-ctc"),
        ({"encoder": LSTMP | {"peepholes": False}}, "streaming-ctc"),
        ({"encoder": LSTMP, "head": {"type": "transducer"}}, "streaming-transducer"),
        ({"encoder": {"type": "dnn", "width": 32, "layers": 2}}, "streaming-ctc"),
    ],
    ids=str,
)
def test_each_encoder_exports_within_the_limits_of_parity(kasr, small, tmp_path, settings, kind):
    torch.manual_seed(0)
    units = load_units(small.lang)
    model = SpeechModel(ModelConfig(**settings), FeatureKind.FBANK, len(units))
    for name, weight in model.named_parameters():
        if "peepholes" in name:
            weight.data.normal_(0, 0.5)
    summary = TrainingSummary(epochs=0, steps=0, minutes=0, averaged=0)
    save_model(model, units, summary, tmp_path / "model")
    kasr("export", tmp_path / "model", tmp_path / "out", "--int8")
    assert json.loads(kasr("info", tmp_path / "out", "--json").out)["type"] == kind
    size = sum(path.stat().st_size for path in tmp_path.glob("out/*.onnx"))
    assert size < 1.4 * model.parameter_count + 40_000


def test_lstmp_streams_one_text_in_torch_in_its_export_and_in_sherpa(
    kasr, learn, exported, tmp_path
):
    model = learn("model.encoder={type: lstmp, width: 48, cells: 96, layers: 1, residual: true}")
    samples, folder = np.pad(speech(), (0, RATE)), exported(model)
    audio = write_audio(tmp_path / "a.wav", samples, subtype="FLOAT")
    text = kasr("stream", model, audio).out
    assert len(text) > 3
    assert kasr("stream", folder, audio).out == text
    recognizer = sherpa_onnx.OnlineRecognizer.from_zipformer2_ctc(
        str(folder / "tokens.txt"), str(folder / "model.onnx")
    )
    stream = recognizer.create_stream()
    stream.accept_waveform(RATE, samples)
    while recognizer.is_ready(stream):
        recognizer.decode_stream(stream)
    assert compose(recognizer.get_result(stream))[:3] == text[:3]
