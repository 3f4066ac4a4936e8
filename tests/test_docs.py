import re
import subprocess

import yaml

from kasr_cli.settings import flatten
from kasr_cli.training.config import Config
from tests.helpers import ROOT, TINY_CONFIG, WITH_KASR, kaldi_folder, write


def test_the_config_page_has_every_key_with_its_default():
    page = (ROOT / "docs/configuration.md").read_text("utf-8")
    rows = re.findall(r"^\| `([\w.]+)` \| `([^`]+)` \|", page, re.MULTILINE)
    defaults = set()
    for head in ("ctc", "transducer", "attention"):
        config = Config(model={"head": {"type": head}})
        values = config.model_dump(mode="json", exclude={"augment": {"audio"}})
        defaults |= {(key, repr(value)) for key, value in flatten(values).items()}
    assert {(key, repr(yaml.safe_load(value))) for key, value in rows} == defaults


def test_the_makefile_rules_run_to_a_score(tmp_path):
    page = (ROOT / "docs/recipes.md").read_text("utf-8")
    write(tmp_path / "Makefile", re.search("```make\n(.*?)```", page, re.DOTALL)[1])
    write(tmp_path / "config.yaml", TINY_CONFIG)
    for split in ("train", "dev", "test"):
        kaldi_folder(tmp_path / "corpus" / split, {split: "가"})
    subprocess.run(["make"], cwd=tmp_path, env=WITH_KASR, check=True)
    assert '"cer"' in (tmp_path / "score.json").read_text()
    assert subprocess.run(["make", "--question"], cwd=tmp_path).returncode == 0
