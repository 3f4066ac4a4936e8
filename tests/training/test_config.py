import pytest

from kasr_cli.training.config import Config
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.settings import load_settings
from tests.helpers import write


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training:\n  seed: 1\n  epocs: 3\n", r"yaml:3: unknown key .* mean training\.epochs"),
        ("epochs: 3\n", r"yaml:1: unknown key epochs\. Did you mean training\.epochs"),
        ("model:\n  head:\n    colour: 3\n", "yaml:3: .* The keys there are type"),
        ("training:\n  epochs: 0\n", r"yaml:2: training\.epochs: .*greater than 0"),
        ("training:\n  epochs: 1\n  epochs: 2\n", r"yaml:3: training\.epochs is set twice"),
        ("training:\n  optimizer: sgd\n", "yaml:2: .*'adamw'"),
        ("training:\n\tepochs: 1\n", "yaml:2: this is not valid YAML"),
        ("training: 3\n", "yaml:1: training is a section"),
        ("model:\n  encoder: {width: 30}\n", "yaml:2: .*multiple of heads"),
        ("model:\n  frontend: {subsampling: 8}\n", "3 numbers in channels"),
        ("features: mfcc\naugment: {frequency_warp: 0.1}\n", "MFCC"),
        ("features: mfcc\naugment: {equalizer_db: 6}\n", "fbank"),
        ("model: {encoder: {type: lstm}}\ntraining: {intermediate_ctc: 0.3}", "conformer"),
        ("", "holds no"),
        ("model:\n  head:\n    type: rnnt\n", "yaml:2: .*one of ctc, transducer, attention"),
        ("model:\n  head: transducer\n", r"yaml:2: model\.head is a section"),
        ("model:\n  head:\n    joint: add\n", r"yaml:3: .* for model\.head\.type transducer"),
        ("model:\n  head:\n    type: transducer\n    los: 1\n", r"yaml:4: .*model\.head\.loss\?"),
        ("model:\n  head:\n    type: attention\n    layers: 0\n", r"yaml:4: model\.head\.layers"),
        ("model:\n  head: {type: attention, width: 30}\n", "yaml:2: .*multiple of heads"),
        ("model:\n  streaming: {chunk_ms: 320}\n", "causal must be true"),
        ("model: {encoder: {causal: true}, streaming: {chunk_ms: 100}}", "100 ms.* 40 ms"),
        ("model: {head: {type: attention, ctc_weight: 0}}\naugment: {consistency: 1}", "on CTC"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load_settings(Config, write(tmp_path / "c.yaml", text))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("training.epocs=3", "^--set training.epocs=3: unknown key"),
        ("trainig.epochs=3", "^--set trainig.epochs=3: unknown key trainig"),
        ("training.epochs=many", "^--set training.epochs=many: "),
        ("training.epochs=true", "on or off"),
        ("augment.audio.rir=3", "^--set augment.audio.rir=3: augment.audio.rir: "),
        ("training.epochs", "key=value"),
        ("training.epochs=[", "not a YAML value"),
    ],
)
def test_a_mistaken_override_is_named(tmp_path, override, message):
    with pytest.raises(UserError, match=message):
        load_settings(Config, write(tmp_path / "c.yaml", "training: {epochs: 1}"), [override])


def test_a_config_as_people_type_it(tmp_path):
    text = "# 설정\r\nmodel:\r\ntraining:\r\n  learning_rate: 1e-4\r\n  max_minutes: 5\r\n"
    overrides = ["training.max_minutes=null", "augment.audio.snr=5,15"]
    config = load_settings(Config, write(tmp_path / "c.yaml", text, "cp949"), overrides)
    assert (config.training.learning_rate, config.training.max_minutes) == (1e-4, None)
    assert config.augment.audio.snr == (5, 15)


BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n}: &a{n} {{<<: [{', '.join([f'*a{n - 1}'] * 9)}]}}\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: &a {encoder: *a}", "an alias holds itself"),
        ("training: {weights: &a [*a]}", "an alias holds itself"),
        (BOMB, "over 50,000 values"),
        (BOMB.replace("<<", "k"), "over 50,000 values"),
        ("model: " + "[" * 3000 + "]" * 3000, "nested"),
    ],
    ids=["loop", "list", "merges", "aliases", "deep"],
)
def test_yaml_that_never_ends_is_refused(kasr, small, tmp_path, text, message):
    assert message in kasr.refuses("info", write(tmp_path / "a.yaml", text))
    inline = "model={" + text.strip().replace("\n", ", ") + "}"
    assert "not a YAML value" in kasr.refuses("info", small.config, "--set", inline)
