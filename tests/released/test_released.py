"""What release 0.1.0 stored still opens, resumes and gives the same text. make.sh wrote it."""

import json
import shutil
import tarfile
from pathlib import Path

import lhotse
import pytest
import safetensors.torch
import torch

from kasr_cli.sweeps.runs import _key
from kasr_cli.training.config import Config
from kasr_cli.utils.outputs import lock
from tests.helpers import snapshot

ARCHIVE = Path(__file__).with_name("0.1.0.tar.xz")
WORK = Path("/tmp/kasr-0.1.0")
FBANK = "features/fbank/cuts_train.jsonl.gz"
LANG_FILES = [
    "tokens.txt",
    "words.txt",
    "lexicon.txt",
    "unpronounced.txt",
    "lang.yaml",
    "bpe.model",
]

pytestmark = pytest.mark.skipif(
    WORK.resolve() != WORK, reason="its manifests and stamps hold this very path"
)


@pytest.fixture(autouse=True)
def work(monkeypatch):
    with lock(WORK):
        shutil.rmtree(WORK, ignore_errors=True)
        WORK.mkdir(mode=0o700)
        with tarfile.open(ARCHIVE) as archive:
            archive.extractall(WORK, filter="data")
        monkeypatch.chdir(WORK)
        yield
        shutil.rmtree(WORK)


def lines(name):
    return Path(name).read_text("utf-8").splitlines()


def test_every_model_export_and_graph_gives_its_text(kasr):
    expected = dict(line.split(" => ") for line in lines("texts.txt"))
    words = Path("words.txt").read_bytes()
    found = {x: kasr(*x.split(), stdin=words).out.replace("\n", "|") for x in expected}
    assert found == expected
    assert len(found) == 14


def test_stored_features_open_in_lhotse_and_decode(kasr):
    for manifest in (FBANK, "augmented/fbank_x1/cuts_train.jsonl.gz", "aligned.jsonl.gz"):
        lhotse.validate(lhotse.load_manifest(manifest), read_data=True)
    kasr("decode", "exp/ctc/model", FBANK, "new.txt", "--lm=lang/jamo/lm.arpa")
    assert lines("new.txt") == lines("hyp.txt")


def test_a_training_that_stopped_in_mid_epoch_ends_as_it_did_in_the_release(kasr):
    assert "Resuming at step 1 " in kasr(*lines("resume.txt")[0].split()).err
    own, released = (
        safetensors.torch.load_file(f"exp/{name}/model/model.safetensors")
        for name in ("stopped", "resumed")
    )
    # Adam moves the keys' bias, which has no effect, by rounding noise.
    names = [name for name in released if not name.endswith("inputs.bias")]
    assert own.keys() == released.keys()
    for name in names:
        torch.testing.assert_close(own[name], released[name], atol=1e-4, rtol=1e-3)


def test_no_stage_is_done_again(kasr):
    """But for `lexicon`, since the G2P models are new. It must write what it wrote then."""
    before = snapshot(WORK)
    lang = {path: path.read_bytes() for path in WORK.glob("lang/*/*") if path.name in LANG_FILES}
    scores = json.loads(Path("score.json").read_text())
    for command in lines("stages.txt"):
        kasr(*command.split())
    after = snapshot(WORK)
    assert json.loads(Path("score.json").read_text()).items() >= scores.items()
    assert {path: path.read_bytes() for path in lang} == lang
    changed = {path.name for path in before.keys() - lang if after.get(path) != before[path]}
    # A report is no stage's input, and may gain measures or other wording.
    assert changed <= {".lock", ".tokens.txt.stamp", "score.html", "score.json"}


def test_its_outputs_are_replaced_as_kasrs_own(kasr):
    text = Path("train/text")
    text.write_text(text.read_text("utf-8").replace("현관", "안방"), "utf-8")
    before = snapshot(WORK)
    for command in lines("stages.txt"):
        if command.split()[0] == "export":
            kasr(*command.replace(" --int8", "").split())
        elif "train" not in command.split()[:2] or command.startswith("prepare"):
            kasr(*command.split())
    after = snapshot(WORK)
    for name in (FBANK, "aligned.ctm", "weights.txt", "hyp.txt", "score.csv", "score.html"):
        assert after[WORK / name] != before[WORK / name]


def test_its_export_takes_a_language_model_and_keeps_the_users_files(kasr):
    command = next(line.split() for line in lines("stages.txt") if line.startswith("export"))
    readme, own = (Path(command[2], name) for name in ("README.md", "lm.npz"))
    for path in (readme, own):
        path.write_text("mine")
    assert "lm.npz exists" in kasr.refuses(*command, "--lm=lang/jamo/lm.arpa")
    own.unlink()
    kasr(*command, "--lm=lang/jamo/lm.arpa")
    assert kasr("info", command[2], "--get=search.type").out == "lm\n"
    assert readme.read_text() == "mine"


def test_a_sweeps_pretrained_run_keeps_its_folder():
    assert _key(Config(features="whisper", model={"pretrained": {}})) == "692dd12c"
