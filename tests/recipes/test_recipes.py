import json
import os
import subprocess

import pytest

from kasr_cli.training.config import Config
from kasr_cli.utils.settings import load_settings
from kasr_cli.utils.tables import read_table
from tests.corpora import trees
from tests.helpers import (
    ROOT,
    SMOKE,
    WITH_KASR,
    kaldi_folder,
    ksponspeech_tree,
    save_whisper,
    snapshot,
    write,
)
from tests.processes import wait_until

pytestmark = pytest.mark.slow

CONFIGS = sorted({*ROOT.glob("recipes/*/conf/*.yaml")} - {*ROOT.glob("recipes/g2p/conf/*")})


def run(script, *arguments, cwd):
    command = [script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=WITH_KASR)


def test_ksponspeech_from_a_copy_stopping_and_going_on(kasr, tmp_path):
    ksponspeech_tree(tmp_path / "한국어 음성")
    before = snapshot(tmp_path / "한국어 음성")
    recipe = tmp_path / "my recipe"
    kasr("recipe", "ksponspeech", recipe)
    options = ["--set", "training.epochs=1", "--set=model.encoder.layers=1"]

    first = run(recipe / "run.sh", "--corpus", "한국어 음성", "--stop-stage=2", cwd=tmp_path)
    assert first.returncode == 0, first.stderr
    assert sorted(path.name for path in (recipe / "work").iterdir()) == ["data", "features"]
    rest = run(recipe / "run.sh", "--stage", 3, "--jobs", 1, *options, cwd="/")
    assert rest.returncode == 0, rest.stderr
    assert "Stage 2" not in rest.stderr
    assert "38 utterances" in rest.stderr
    *_, header, plain, whole, streamed, exported, shipped = rest.stdout.splitlines()
    assert header.split()[2:] == ["dev", "eval_clean", "eval_other", "MB", "RTF"]
    for line, name in [
        (plain, ""),
        (whole, "_lm"),
        (streamed, "_lm_320ms"),
        (exported, "_export"),
        (shipped, "_export_320ms"),
    ]:
        report = json.loads((recipe / f"work/exp/edge/score/eval_clean{name}.json").read_text())
        assert float(line[38:].split()[1]) == pytest.approx(report["cer"]["rate"], abs=0.006)
    assert 0 < float(shipped.split()[-1]) < float(shipped.split()[-2])
    for split in ("dev", "eval_clean", "eval_other"):
        report = json.loads((recipe / f"work/exp/edge/score/{split}.json").read_text())
        assert report["cer"]["total"] == len("아그래몰랐네어그그사람이왔어")
        assert "uer" in report
    assert snapshot(tmp_path / "한국어 음성") == before
    export = json.loads(kasr("info", recipe / "work/exp/edge/export", "--json").out)
    assert (export["type"], export["int8"], export["units"]) == ("streaming-ctc", True, "jamo")

    stale = write(recipe / "work/exp/edge/decode/dev.txt", "from an earlier model\n")
    os.utime(stale, (0, 0))
    assert run(recipe / "run.sh", "--stage", 7, "--stop-stage", 7, cwd="/").returncode == 0
    assert stale.read_text("utf-8").startswith("KsponSpeech_620001")

    streamed = run(recipe / "run.sh", "--stage=6", "--method=beam", "--chunk-ms=320", cwd="/")
    assert streamed.returncode == 0, streamed.stderr
    assert (recipe / "work/exp/edge/score/dev_beam_lm_320ms.json").exists()

    write(tmp_path / "more.txt", "그래 몰랐네\n")
    baseline = recipe / "work/exp/edge/model"
    shipped = run(
        recipe / "run.sh", "--stage=8", "--text=more.txt", "--baseline", baseline, cwd=tmp_path
    )
    assert shipped.returncode == 0, shipped.stderr
    assert shipped.stdout.splitlines()[-1].split()[-5:-2] == plain.split()[-3:]
    held = json.loads(kasr("info", recipe / "work/exp/edge/export", "--json").out)["search"]
    tuned = (recipe / "work/exp/edge/decode/weights_lm.txt").read_text()
    assert tuned == f"--lm-weight={held['lm_weight']} --length-bonus={held['length_bonus']}\n"


@pytest.mark.parametrize(
    ("recipe", "arguments", "message"),
    [
        ("smoke", "--stages 1", "unknown option --stages"),
        ("smoke", "--stage", "--stage needs a value"),
        ("smoke", "--stage one", "whole number"),
        ("smoke", "--stage 9", "no stage 9"),
        ("smoke", "--stage 3 --stop-stage 2", "comes after"),
        ("smoke", "--config gone.yaml", "gone.yaml is missing"),
        ("smoke", "--set training.epocs=1", "unknown key training.epocs"),
        ("smoke", "--method best", "--method takes"),
        ("smoke", "--chunk-ms 320ms", "whole number"),
        ("smoke", "--stage 2", "Stage 1 makes it"),
        ("smoke", "--stage 6", "Stage 5 makes it"),
        ("smoke", "--stage 8", "Stage 5 makes it"),
        ("smoke", "--weights int4", "int8 or float"),
        ("smoke", "--stage=7", "Stage 6 makes it"),
        ("smoke", "--hotwords gone", "gone is missing"),
        ("smoke", "--config conf/phone.yaml --method beam", "its own search"),
        ("pansori", "--text . --method greedy", "--lm none"),
        ("smoke", "--aligner .", "hybrid head"),
        ("smoke", "--gpus 0", "1 or more"),
        ("smoke", "--gpus 999", "training.device=cpu"),
        ("smoke", "--check --stop-stage 4", "for stage 5"),
        ("smoke", "--check=yes", "no value"),
        ("zeroth", "--stage 1", "Stage 0 makes it"),
        ("custom", "", "--corpus FILE"),
        ("pansori", "--stage 1", "Stage 0 makes it"),
        ("pansori", "--corpus gone", "gone is missing"),
        ("ksponspeech", "--config conf/baseline.yaml --noise musan", "recipe.copies=1"),
        ("ksponspeech", "", "--corpus DIR"),
        ("ksponspeech", "--stage 3", "Stage 2 makes it"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, recipe, arguments, message):
    script = ROOT / "recipes" / recipe / "run.sh"
    result = run(script, "--work", "work", *arguments.split(), cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.count("error:") == 1
    assert message in result.stderr.splitlines()[-1]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("recipe", ["zeroth", "clovacall", "aihub", "custom"])
def test_each_corpus_goes_from_a_copy_of_its_recipe_to_a_score(kasr, tmp_path, recipe):
    make = trees.custom_list if recipe == "custom" else getattr(trees, f"{recipe}_tree")
    kasr("recipe", recipe, tmp_path / "recipe")
    options = ["--corpus", make(tmp_path / "말 뭉치"), "--jobs=1", "--stop-stage=7"]
    options += ["--set=training.epochs=1", "--set=model.encoder.layers=1", "--set=recipe.copies=0"]
    save_whisper(tmp_path / "whisper")
    small = f"source={tmp_path}/whisper", "width=128", "layers=2", "tuned_layers=2"
    options += [f"--set=model.pretrained.{setting}" for setting in small]
    # A greedy search goes without the config's language model, which is quicker.
    options += ["--method=greedy"] * (recipe != "custom")
    options += ["--config=conf/pretrained.yaml"] * (recipe == "aihub")
    result = run(tmp_path / "recipe/run.sh", *options, cwd="/")
    assert result.returncode == 0, result.stderr
    scores = sorted(path.stem for path in tmp_path.glob("recipe/work/exp/pretrained/score/*.json"))
    ends = ["", "_lm"] if recipe == "custom" else ["_greedy"]
    assert scores == [split + end for split in ("dev", "test") for end in ends]


@pytest.mark.parametrize(
    "copies",
    [
        [f"{name}/conf/pretrained" for name in ("pansori", "custom", "zeroth", "clovacall")],
        ["ksponspeech/conf/pretrained", "aihub/conf/pretrained"],
        ["ksponspeech/conf/edge", "aihub/conf/default"],
        ["pansori/conf/default", "custom/conf/default"],
    ],
)
def test_recipes_for_corpora_of_one_size_share_their_configs(copies):
    assert len({(ROOT / f"recipes/{name}.yaml").read_text() for name in copies}) == 1


def test_the_pretrained_configs_have_one_model():
    paths = ROOT.glob("recipes/*/conf/pretrained.yaml")
    assert len({load_settings(Config, path).model for path in paths}) == 1


@pytest.mark.parametrize("name", ["lstmp", "hybrid"])
def test_ksponspeech_has_the_two_layer_lstmp_of_13m_parameters(kasr, name):
    facts = json.loads(kasr("info", ROOT / f"recipes/ksponspeech/conf/{name}.yaml", "--json").out)
    assert facts["parameters"] == pytest.approx(13e6, rel=0.03)
    assert (facts["model"]["encoder"]["type"], facts["model"]["encoder"]["layers"]) == ("lstmp", 2)


@pytest.mark.parametrize("recipe", ["smoke", "pansori", "ksponspeech", "custom"])
def test_help_lists_the_options_and_the_stages(tmp_path, recipe):
    result = run(ROOT / "recipes" / recipe / "run.sh", "--help", cwd=tmp_path)
    assert result.returncode == 0
    for part in ("--stage", "--stop-stage", "--corpus", "--work", "--config", "--jobs", "5  train"):
        assert part in result.stdout


def test_copying_a_recipe_keeps_the_users_edits(kasr, tmp_path):
    kasr("recipe", "pansori", tmp_path)
    kasr("recipe", "pansori", tmp_path)
    edited = write(tmp_path / "conf/default.yaml", "features: mfcc\n")
    assert "default.yaml" in kasr.refuses("recipe", "pansori", tmp_path)
    assert edited.read_text() == "features: mfcc\n"


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_every_config_is_under_30m_parameters(kasr, config):
    assert 0 < int(kasr("info", config, "--get", "parameters").out) < 30e6


def test_the_edge_config_can_be_streamed_and_exported(kasr):
    path = ROOT / "recipes/ksponspeech/conf/edge.yaml"
    assert int(kasr("info", path, "--get", "parameters").out) == pytest.approx(14e6, rel=0.05)
    config = load_settings(Config, path)
    frontend, encoder = config.model.frontend, config.model.encoder
    assert (frontend.normalization, frontend.subsampling) == ("global", 4)
    assert encoder.positions == "relative"
    assert config.model.encoder_needs_future == []


@pytest.mark.parametrize("recipe", ["smoke", "pansori", "ksponspeech"])
def test_every_recipe_has_a_streaming_transducer_and_an_attention_model(recipe):
    transducer, attention = (
        load_settings(Config, ROOT / f"recipes/{recipe}/conf/{name}.yaml").model
        for name in ("transducer", "attention")
    )
    assert (transducer.head.type, attention.head.type) == ("transducer", "attention")
    assert transducer.streaming.chunk_ms == (160, 320, 640)


@pytest.mark.parametrize("table", ["text", "utt2spk"])
def test_the_smoke_splits_share_no_sentence_and_no_voice(table):
    splits = [
        {entry.value for entry in read_table(SMOKE / split / table).values()}
        for split in ("train", "dev", "test")
    ]
    assert len(set.union(*splits)) == sum(map(len, splits))


def test_the_smoke_corpus_is_small():
    assert sum(size for _, size in snapshot(SMOKE).values()) <= 4_000_000


def test_no_shipped_config_cuts_a_training_short():
    for path in ROOT.glob("recipes/*/*/*.yaml"):
        assert "max_minutes" not in path.read_text("utf-8")
    assert {load_settings(Config, x).training.max_utterance_seconds for x in CONFIGS} == {120}


def test_sigterm_reaches_the_training_and_corrected_text_stops_it(small, tmp_path):
    for split in ("train", "dev"):
        kaldi_folder(tmp_path / "corpus" / split, {f"{split}{n}": split[0] for n in range(3)})
    script, log = ROOT / "recipes/smoke/run.sh", tmp_path / "log"
    options = [
        "--corpus=corpus",
        "--work=work",
        f"--config={small.config}",
        "--set=recipe.copies=0",
    ]
    with log.open("w") as file:
        command = [script, *options, "--set=training.epochs=100000"]
        recipe = subprocess.Popen(command, cwd=tmp_path, env=WITH_KASR, stderr=file)
    wait_until(lambda: "Epoch 1/" in log.read_text())
    recipe.terminate()
    assert recipe.wait(60) == 143
    assert "Saved at step" in log.read_text()

    write(tmp_path / "corpus/train/text", "train0 가\ntrain1 나\ntrain2 다\n")
    assert run(script, *options, "--stop-stage=1", cwd=tmp_path).returncode == 0
    stopped = run(script, *options, "--stage=4", "--exp=other", cwd=tmp_path)
    assert stopped.returncode == 1
    assert "--stage 2" in stopped.stderr


def test_check_stops_at_stage_5_and_trains_nothing(small, tmp_path):
    for split in ("train", "dev"):
        kaldi_folder(tmp_path / "corpus" / split, {f"{split}{n}": split[0] for n in range(3)})
    options = ["--check", "--corpus=corpus", "--work=work", f"--config={small.config}"]
    result = run(ROOT / "recipes/smoke/run.sh", *options, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "whole run" in result.stdout
    assert "Stage 6" not in result.stderr
    assert not list(tmp_path.glob("work/exp/*"))


def test_a_recipe_and_a_sweep_agree_on_the_folder_of_bpe(kasr, tmp_path):
    settings = ["--set=recipe.units=bpe", "--set=recipe.vocab_size=90"]
    command = ["info", CONFIGS[0], "--work", tmp_path, "--get=work.lang", *settings]
    assert kasr(*command).out == "lang/bpe\n"
    (tmp_path / "lang/bpe_90").mkdir(parents=True)
    assert kasr(*command).out == "lang/bpe_90\n"
