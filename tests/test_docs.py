import re
import shutil
import subprocess

import pytest
import yaml

from kasr_cli.g2p_training.config import G2pConfig
from kasr_cli.models.config import ModelConfig
from kasr_cli.training.config import Config, LoopConfig
from kasr_cli.utils.settings import flatten
from tests.helpers import ROOT, TINY_CONFIG, WITH_KASR, kaldi_folder, speech, write, write_audio


def test_the_config_page_has_every_key_with_its_default():
    page = (ROOT / "docs/configuration.md").read_text("utf-8")
    rows = re.findall(r"^\| `([\w.]+)` \| `([^`]+)` \|", page, re.MULTILINE)
    defaults = []
    heads, encoders = ("ctc", "transducer", "attention", "hybrid"), ("lstm", "lstmp", "dnn")
    configs = [Config(model={"head": {"type": x}}) for x in heads]
    configs += [Config(model={"encoder": {"type": x}}) for x in encoders]
    pretrained = ModelConfig(pretrained={})
    for config in [*configs, Config().model_copy(update={"model": pretrained})]:
        values = config.model_dump(mode="json", exclude={"augment": {"audio"}})
        defaults += [pair for pair in flatten(values).items() if pair not in defaults]
    documented = [(key, yaml.safe_load(value)) for key, value in rows]
    assert [pair for pair in documented if pair not in defaults] == []
    assert [pair for pair in defaults if pair not in documented] == []


def test_the_g2p_page_has_its_own_keys_with_their_defaults():
    page = (ROOT / "docs/g2p.md").read_text("utf-8")
    rows = re.findall(r"^\| `([\w.]+)` \| `([^`]+)` \|", page, re.MULTILINE)
    elsewhere = {"teachers": True, "training": set(LoopConfig.model_fields)}
    defaults = flatten(G2pConfig().model_dump(mode="json", exclude=elsewhere))
    assert {key: yaml.safe_load(value) for key, value in rows} == defaults


def test_the_pronunciation_examples(kasr):
    page = (ROOT / "docs/pronunciation.md").read_text("utf-8")
    examples = re.findall(r"^echo '(.*)' \| kasr (.*?) +# (.*)", page, re.MULTILINE)
    assert len(examples) == page.count("echo")
    for line, command, printed in examples:
        assert kasr(*command.split(), stdin=line.encode()).out == f"{printed}\n"


@pytest.mark.slow
def test_the_makefile_rules_run_to_a_score(tmp_path):
    page = (ROOT / "docs/recipes.md").read_text("utf-8")
    write(tmp_path / "Makefile", re.search("```make\n(.*?)```", page, re.DOTALL)[1])
    write(tmp_path / "config.yaml", TINY_CONFIG)
    for split in ("train", "dev", "test"):
        kaldi_folder(tmp_path / "corpus" / split, {split: "가"})
    subprocess.run(["make"], cwd=tmp_path, env=WITH_KASR, check=True)
    assert '"cer"' in (tmp_path / "score.json").read_text()
    assert subprocess.run(["make", "--question"], cwd=tmp_path).returncode == 0


def run_python_of(page, **names):
    text = (ROOT / "docs" / page).read_text("utf-8")
    exec("".join(re.findall("```python\n(.*?)```", text, re.DOTALL)), names)


def test_the_python_examples_run(transducer, exported, tmp_path, monkeypatch, capsys):
    shutil.copytree(exported(transducer), tmp_path / "export")
    write_audio(tmp_path / "talk.wav", speech())
    monkeypatch.chdir(tmp_path)
    run_python_of("transcribing.md")
    text, *_, last = capsys.readouterr().out.splitlines()
    assert last == f"True {text}"
    monkeypatch.chdir(exported(transducer, "--ctc"))
    run_python_of("deployment.md", samples=speech())
    assert capsys.readouterr().out == f"{text}\n"
