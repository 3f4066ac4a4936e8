import json
import shutil
import subprocess

import onnx
import pytest
import torch

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.export import conversion
from kasr_cli.lang.folder import load_units
from kasr_cli.models.config import ModelConfig
from kasr_cli.models.description import TrainingSummary
from kasr_cli.models.folder import save_model
from kasr_cli.models.model import SpeechModel
from tests.helpers import ROOT, SMOKE, WITH_KASR, snapshot, write

pytestmark = pytest.mark.slow

AUDIO = min(SMOKE.glob("dev/audio/*.opus"))
STREAMS = {"streaming": {"chunk_ms": [320]}, "causal": True}
TRANSDUCER = {"type": "transducer", "width": 8, "predictor": {"width": 8}}


@pytest.fixture
def untrained(small, tmp_path):
    def save(features="fbank", head=None, frontend=(), streaming=None, **encoder):
        encoder = {"width": 16, "layers": 2, "heads": 2, "lstm": {"width": 8}, **encoder}
        frontend = {"channels": [4, 4], **dict(frontend)}
        config = ModelConfig(frontend=frontend, encoder=encoder, head=head, streaming=streaming)
        torch.manual_seed(0)
        units = load_units(small.lang)
        model = SpeechModel(config, FeatureKind(features), len(units))
        # Attention starts at zero, which would hide its faults.
        for parameter in model.parameters():
            parameter.data += 0.1 * torch.randn_like(parameter)
        summary = TrainingSummary(epochs=0, steps=0, minutes=0, averaged=0, dev_cer=100)
        save_model(model, units, summary, tmp_path / "model")
        return tmp_path / "model"

    return save


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"features": "mfcc", "frontend": {"normalization": "instance"}}, "offline-ctc"),
        ({"positions": "absolute", "lstm": {"layers": 2, "residual": False}}, "offline-ctc"),
        ({**STREAMS, "positions": "absolute"}, "offline-ctc"),
        ({**STREAMS, "frontend": {"subsampling": 8, "channels": [4, 4, 4]}}, "streaming-ctc"),
        ({**STREAMS, "frontend": {"subsampling": 2}, "positions": "none"}, "streaming-ctc"),
        ({"kernel": 1, "attention": False, "lstm": {"layers": 0}}, "streaming-ctc"),
        ({"causal": True, "streaming": {"chunk_ms": [160], "left_ms": 0}}, "streaming-ctc"),
        ({**STREAMS, "head": {**TRANSDUCER, "joint": "concatenate"}}, "streaming-transducer"),
        ({**STREAMS, "head": {**TRANSDUCER, "predictor": {"context": 1}}}, "streaming-transducer"),
        ({**STREAMS, "head": {**TRANSDUCER, "loss": "pruned"}}, "streaming-transducer"),
    ],
    ids=str,
)
def test_every_shape_of_model_passes_the_comparison(kasr, untrained, tmp_path, settings, kind):
    kasr("export", untrained(**settings), tmp_path / "out", "--int8")
    assert kasr("info", tmp_path / "out", "--get", "type").out == f"{kind}\n"


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"features": "spectrogram"}, [], "spectrogram"),
        ({"head": {"type": "attention", "width": 8}}, [], "add --ctc"),
        ({"head": {"type": "attention", "width": 8, "ctc_weight": 0}}, ["--ctc"], "ctc_weight 0"),
        ({"head": TRANSDUCER}, [], "convolutions see later frames"),
        ({**STREAMS, "head": TRANSDUCER}, ["--offline"], "only for streaming"),
        ({**STREAMS, "head": {**TRANSDUCER, "predictor": {"type": "lstm"}}}, [], "stateless"),
        ({}, ["--chunk-ms=320"], "for a streaming export"),
        (STREAMS, ["--chunk-ms=100"], "multiple of 40"),
    ],
)
def test_what_cannot_be_exported_is_refused(kasr, untrained, tmp_path, settings, options, message):
    assert message in kasr.refuses("export", untrained(**settings), tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("settings", "made"),
    [({"head": TRANSDUCER}, ["model.onnx"]), ({"features": "spectrogram"}, [])],
)
def test_a_recipe_exports_what_it_can(untrained, tmp_path, settings, made):
    command = [ROOT / "recipes/pansori/run.sh", "--stage=8", "--exp", untrained(**settings).parent]
    subprocess.run([*command, "--lm=none"], env=WITH_KASR, check=True)
    assert [path.name for path in tmp_path.glob("export/*.onnx")] == made


@pytest.mark.parametrize("step", ["_simplify", "quantize_dynamic"])
def test_a_graph_that_differs_fails_and_the_old_export_stays(
    kasr, model, tmp_path, monkeypatch, step
):
    kasr("export", model, tmp_path)
    before, real = snapshot(tmp_path), getattr(conversion, step)

    def spoil(path, *arguments, **options):
        real(path, *arguments, **options)
        graph = onnx.load(path)
        next(node for node in graph.graph.node if node.op_type == "Softmax").op_type = "LogSoftmax"
        onnx.save(graph, path)

    monkeypatch.setattr(conversion, step, spoil)
    assert "differs" in kasr.refuses("export", model, tmp_path, "--int8")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "export", "decode"),
    [
        ("model", "", ""),
        ("model", "", "--method beam"),
        ("transducer", "", ""),
        ("transducer", "", "--method beam --chunk-ms 160"),
        ("transducer", "--ctc", "--method ctc-greedy"),
        ("transducer", "--ctc", "--method ctc-beam --chunk-ms 320"),
        ("attention", "--ctc", "--method ctc-greedy"),
    ],
)
def test_a_float_export_decodes_as_its_model(
    kasr, small, exported, request, tmp_path, name, export, decode
):
    model = request.getfixturevalue(name)
    for folder, hyp in [(model, "a.txt"), (exported(model, *export.split()), "b.txt")]:
        kasr("decode", folder, small.features, tmp_path / hyp, *decode.split())
    assert (tmp_path / "a.txt").read_text("utf-8") == (tmp_path / "b.txt").read_text("utf-8")


def test_an_export_streams_as_its_model_and_an_offline_one_refuses(
    kasr, model, transducer, exported
):
    by_model, by_export = (
        kasr("stream", x, AUDIO, "--json") for x in (transducer, exported(transducer))
    )
    assert by_model.out == by_export.out != ""
    assert "offline export" in kasr.refuses("stream", exported(model), AUDIO)
    assert "--ctc" in kasr.refuses("stream", exported(transducer), AUDIO, "--method=ctc-beam")


def test_int8_leaves_no_matrix_in_float_and_no_path_in_the_files(transducer, exported):
    folder = exported(transducer, "--int8")
    operators = {node.op_type for node in onnx.load(folder / "encoder.onnx").graph.node}
    assert "DynamicQuantizeLSTM" in operators
    for path in folder.glob("*.onnx"):
        floats = [x for x in onnx.load(path).graph.initializer if x.data_type == x.FLOAT]
        assert [x.name for x in floats if len(x.dims) in (2, 3) and min(x.dims[-2:]) > 4] == []
        assert str(ROOT).encode() not in path.read_bytes()


def test_exporting_again_keeps_users_files_and_works_only_on_a_change(kasr, transducer, tmp_path):
    notes = write(tmp_path / "notes.txt", "mine")
    kasr("export", transducer, tmp_path)
    before = snapshot(tmp_path)
    kasr("export", transducer, tmp_path)
    assert snapshot(tmp_path) == before
    kasr("export", transducer, tmp_path, "--ctc", "--chunk-ms=160")
    assert [path.name for path in tmp_path.glob("*.onnx")] == ["model.onnx"]
    assert json.loads(kasr("info", tmp_path, "--json").out)["chunk_ms"] == 160
    assert notes.read_text() == "mine"


def test_an_export_never_takes_the_place_of_other_files(kasr, small, model, exported, tmp_path):
    write(tmp_path / "other/model.onnx", "another toolkit's")
    copy = shutil.copytree(model, tmp_path / "model")
    before = snapshot(tmp_path)
    for out in (tmp_path / "other", copy, small.lang):
        assert "would be lost" in kasr.refuses("export", copy, out)
    assert "is a file" in kasr.refuses("export", copy, tmp_path / "other/model.onnx")
    assert "an export already" in kasr.refuses("export", exported(model), tmp_path / "new")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.onnx", "version https://git-lfs.github.com/spec/v1", "does not load"),
        ("export.yaml", "format: 2", "format version 2"),
    ],
)
def test_a_damaged_export_is_named(kasr, model, exported, tmp_path, name, content, message):
    copy = shutil.copytree(exported(model), tmp_path / "export")
    write(copy / name, content)
    assert message in kasr.refuses("transcribe", copy, AUDIO)
