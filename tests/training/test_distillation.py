"""Training a causal Whisper encoder, and running it everywhere."""

from unittest.mock import patch

import numpy as np
import pytest
import safetensors.torch
import torch

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.manifests.manifest import read_manifest, write_manifest
from kasr_cli.models.config import PretrainedConfig
from kasr_cli.models.ctc import CtcHead
from kasr_cli.models.whisper import WhisperEncoder
from kasr_cli.training.distillation import Distillation
from kasr_cli.training.pretrained import load_whisper
from tests.export.test_sherpa import UTTERANCES, in_kasr, in_sherpa
from tests.helpers import cer, save_whisper, speech

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    save_whisper(folder)
    return folder


@pytest.fixture(scope="module")
def settings(source):
    own = "causal: true, pooled_layers: 1, delay_ms: 80, tuned_layers: 2, layer_decay: 0.1"
    return [
        f"model.pretrained={{source: '{source}', width: 128, layers: 2, {own}}}",
        "model.encoder.causal=true",
        "model.streaming.chunk_ms=160,320",
        "training.precision=float32",
        "distillation.weight=1",
    ]


def weights(experiment):
    return safetensors.torch.load_file(experiment / "model/model.safetensors")


def test_the_loss_is_zero_for_the_teacher_itself_and_ignores_padding(source):
    student = WhisperEncoder(PretrainedConfig(width=128, layers=2, causal=True), joined=2).eval()
    load_whisper(student, str(source))
    distillation = Distillation(str(source), student)
    fbank = torch.from_numpy(compute_features(speech(), FeatureKind.FBANK))[None, :120]

    def loss(features, length, position, teachers_position):
        lengths, position = torch.tensor([length]), torch.tensor([position])
        state = student.initial_state(1)._replace(position=position)
        x, state = student.embed(student.log_mel(features), lengths, state)
        output = student.layer_norm(student(x, lengths, state)[0])
        return distillation.loss(
            output, features, lengths, torch.tensor([teachers_position])
        ).item()

    assert loss(fbank, 120, 1490, 1490) == pytest.approx(0, abs=1e-6)
    alone = loss(fbank[:, :80], 80, 0, 700)
    assert alone > 1
    assert loss(fbank, 80, 0, 700) == pytest.approx(alone, rel=1e-4)


def test_distillation_keeps_the_encoder_near_its_teacher(kasr, train_command, settings, tmp_path):
    fbank = torch.from_numpy(compute_features(speech(), FeatureKind.FBANK))[None, :120]
    config, lengths = PretrainedConfig(width=128, layers=2, causal=True), torch.tensor([120])
    fast = ["model.pretrained.learning_rate_share=1", "model.pretrained.pooled_layers=0"]

    def output(encoder):
        x, state = encoder.embed(encoder.log_mel(fbank), lengths, encoder.initial_state(1))
        return encoder.layer_norm(encoder(x, lengths, state)[0])

    encoder, distances = WhisperEncoder(config).eval(), []
    load_whisper(encoder, settings[0].split("'")[1])
    teachers = output(encoder)
    for weight in (0, 20):
        exp = tmp_path / str(weight)
        kasr(*train_command(exp, *settings, *fast, f"distillation.weight={weight}"))
        prefix = "frontend.pretrained."
        own = {key.removeprefix(prefix): x for key, x in weights(exp).items() if prefix in key}
        encoder.load_state_dict(own)
        distances.append((output(encoder) - teachers).square().mean().item())
    assert distances[1] < 0.7 * distances[0]


def test_lower_layers_learn_less_and_a_resumed_run_ends_the_same(
    kasr, train_command, settings, source, tmp_path
):
    steady = [*settings, "training.schedule=constant", "training.average=1"]
    kasr(*train_command(tmp_path / "a", *steady))
    kasr(*train_command(tmp_path / "b", *steady, "training.epochs=1"))
    assert "Resuming" in kasr(*train_command(tmp_path / "b", *steady)).err
    a, b = (torch.load(tmp_path / x / "checkpoints/last.pt")["model"] for x in "ab")
    assert all(torch.equal(a[name], b[name]) for name in a)
    assert a.keys() - weights(tmp_path / "a").keys() == {"to_teacher.weight", "to_teacher.bias"}
    original = safetensors.torch.load_file(source / "model.safetensors")
    lower, upper = (
        (a[f"frontend.pretrained.{name}"] - original[f"model.encoder.{name}"]).abs().mean()
        for name in ("layers.0.fc1.weight", "layers.1.fc1.weight")
    )
    assert 0.05 < lower / upper < 0.2


def test_a_teacher_may_be_sharded_wider_and_have_128_bins(kasr, train_command, settings, tmp_path):
    teacher = tmp_path / "teacher"
    theirs = save_whisper(teacher, width=192, bins=128, max_shard_size="1MB").model.encoder
    assert len(list(teacher.glob("model-*.safetensors"))) > 2
    ours = WhisperEncoder(PretrainedConfig(width=192, layers=2), bins=128).eval()
    load_whisper(ours, str(teacher))
    x, lengths = torch.randn(1, 200, 128), torch.tensor([200])
    expected = theirs(x.transpose(1, 2)).last_hidden_state
    found = ours.layer_norm(ours.frozen_part(x, lengths))
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0)

    kasr(*train_command(tmp_path / "exp", *settings, f"distillation.teacher={teacher}"))
    as_student = [f"model.pretrained.source={teacher}", "model.pretrained.width=192"]
    assert "128 mel bins" in kasr.refuses(*train_command(tmp_path / "x", *settings, *as_student))
    for shard in teacher.glob("model-00001*"):
        shard.unlink()
    refusal = kasr.refuses(
        *train_command(tmp_path / "x", *settings, f"distillation.teacher={teacher}")
    )
    assert "lacks model-00001" in refusal


@pytest.mark.parametrize("options", [[], ["--int8"], ["--offline"]], ids=str)
def test_its_export_streams_in_sherpa_as_in_kasr(streaming_whisper, exported, options):
    folder = exported(streaming_whisper, *options)
    kind = "offline" if "--offline" in options else "ctc"
    ours = [text for _, text in in_kasr(folder, kind, UTTERANCES)]
    # kasr holds the last frame for the delay, and an offline sherpa-onnx does not.
    padded = [np.append(x, np.zeros(3200 * (kind == "offline"))) for x in UTTERANCES]
    theirs = [in_sherpa(folder, kind, [x])[0][1].strip() for x in padded]
    assert all(" " in text for text in ours)
    # The two fbanks differ in their last digits, which int8's rounding can turn into a letter.
    assert cer(ours, theirs) <= (8 if options else 2)


@pytest.fixture(scope="module")
def streaming_whisper(learn, settings):
    quick = ["training.batch_seconds=8", "training.epochs=25", "augment.silence=0.5"]
    return learn(*settings, *quick, "model.pretrained.dropout=0")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["features=mfcc"], "needs `features: fbank`"),
        (["model.pretrained.pooled_layers=3"], "of 2 layers"),
        (["model.pretrained.delay_ms=50"], "multiple of an output frame"),
        (["model.pretrained.causal=false"], "for a causal encoder"),
        (["model.pretrained=null"], "distillation is for"),
        (["distillation.teacher=/"], "lacks config.json"),
    ],
)
def test_a_mistake_gets_one_message(kasr, train_command, settings, tmp_path, overrides, message):
    assert message in kasr.refuses(*train_command(tmp_path / "exp", *settings, *overrides))
    assert not (tmp_path / "exp").exists()


def test_speech_without_text_teaches_the_encoder_and_never_the_head(
    kasr, small, train_command, settings, tmp_path
):
    cuts = [row.fields() for row in read_manifest(small.features)]
    write_manifest(few := tmp_path / "few.jsonl", cuts[:2])
    rest = [x.fields() | {"supervisions": []} for x in read_manifest(small.cuts)[2:]]
    write_manifest(bare := tmp_path / "bare.jsonl", rest)
    own = [*settings, "training.optimizer=muon", "training.epochs=1", "augment.consistency=0.2"]
    command = *train_command(tmp_path / "exp", *own, cuts=few), "--untranscribed", bare
    losses, real = [], CtcHead.loss

    def counting(self, frames, lengths, targets):
        losses.extend(targets.label_lengths.tolist())
        return real(self, frames, lengths, targets)

    with patch.object(CtcHead, "loss", counting):
        assert "40 utterances" in (log := kasr(*command).err)
    assert (len(losses), min(losses) > 0, "not finite" in log) == (4, True, False)
    assert "--train differs" in kasr.refuses(*command[:-2])
    assert "config has none" in kasr.refuses(*train_command(tmp_path / "x"), *command[-2:])
