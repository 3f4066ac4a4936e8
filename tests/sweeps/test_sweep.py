import json
import shutil
from statistics import fmean, stdev
from xml.etree import ElementTree

import pytest
from filelock import FileLock

from kasr_cli.sweeps.runs import Run
from kasr_cli.sweeps.spec import read_sweep
from tests.helpers import ROOT, TINY_CONFIG, hiss, read_csv, snapshot, write, write_audio

pytestmark = pytest.mark.slow

SPEC = """\
base: ../conf/tiny.yaml
set: {recipe.copies: 0}
seeds: [0, 1]
epochs: [1]
variations:
  base:
  "=넓은 $a$ | <b>": {set: {model: {encoder: {width: 32}}}, series: EHU, paper: 18.86}
"""
SPECS = sorted(ROOT.glob("recipes/*/sweeps/*.yaml"))


@pytest.fixture
def spec(small, tmp_path):
    write(tmp_path / "conf/tiny.yaml", TINY_CONFIG)
    (tmp_path / "work/data").mkdir(parents=True)
    for split in ("train", "dev", "test"):
        shutil.copy(small.cuts, tmp_path / f"work/data/cuts_{split}.jsonl.gz")
    return lambda text=SPEC, name="a": write(tmp_path / f"sweeps/{name}.yaml", text)


def results_of(folder):
    return {
        path: was
        for path, was in snapshot(folder).items()
        if path.suffix in (".pt", ".txt", ".yaml")
    }


def test_the_tables_hold_what_train_decode_and_score_give_and_runs_are_kept(
    kasr, small, spec, tmp_path
):
    out = tmp_path / "out"
    kasr("sweep", spec(), out, "--seeds=0")
    first = results_of(out)
    printed = kasr("sweep", spec(), out).out
    assert results_of(out).items() > first.items()
    assert "| =넓은 \\$a\\$ \\| \\<b\\> |" in printed
    assert (out / "results.md").read_text("utf-8").startswith(printed)

    base, wide = read_csv(out / "results.csv")
    assert wide["variation"] == "'=넓은 $a$ | <b>"
    runs = sorted(out.glob("runs/넓은*/seed-*"))
    scores = [
        json.loads(kasr("score", small.cuts, x / "decode/test.txt", "--json").out) for x in runs
    ]
    facts = [json.loads(kasr("info", run / "model", "--json").out) for run in runs]
    cers, curves = [x["cer"]["rate"] for x in scores], [x["trained"]["dev_by_epoch"] for x in facts]
    assert facts[0]["model"]["encoder"] | {"width": 32, "layers": 1} == facts[0]["model"]["encoder"]
    assert len({(run / "model/model.safetensors").read_bytes() for run in runs}) == 2
    expected = {
        "parameters": facts[0]["parameters"],
        "test_cer": fmean(cers),
        "test_cer_sd": stdev(cers),
        "test_cer_difference": fmean(cers) - float(base["test_cer"]),
        "test_wer": fmean(x["wer"]["rate"] for x in scores),
        "dev_epoch_1": fmean(curve[0] for curve in curves),
        "dev_epoch_2": fmean(curve[1] for curve in curves),
    }
    assert {key: float(wide[key]) for key in expected} == pytest.approx(expected, abs=0.011)
    for plot in ("by_epoch", "by_parameters"):
        assert "=넓은 $a$ | <b>" in "".join(
            ElementTree.parse(out / f"{plot}.svg").getroot().itertext()
        )
        assert (out / f"{plot}.png").read_bytes().startswith(b"\x89PNG")

    # Another sweep finds the runs that it shares, under any name.
    before, other = results_of(out), spec(SPEC.replace("  base:", "  narrow:"), "b")
    assert "its own OUT" in kasr.refuses("sweep", other, out)
    kasr("sweep", other, tmp_path / "other", "--runs", out / "runs")
    assert results_of(out) == before
    assert read_csv(tmp_path / "other/results.csv")[0] == base | {"variation": "narrow"}


def test_a_failed_run_spoils_no_other_and_a_busy_one_is_left_for_last(
    kasr, spec, tmp_path, monkeypatch
):
    text = (
        SPEC.replace("[0, 1]", "0")
        + "  wild: {set: {training: {learning_rate: 1e30, batch_seconds: 3}}}"
    )
    complete, turns = Run.complete, []

    def beside_another_sweep(run, wait):
        turns.append(run.variation.name[:4])
        if len(turns) > 1:
            return complete(run, wait=wait)
        with FileLock(run.folder.with_name(".seed-0.lock")):
            return complete(run, wait=wait)

    monkeypatch.setattr(Run, "complete", beside_another_sweep)
    assert "wild, seed 0" in kasr.refuses("sweep", spec(text), tmp_path / "out")
    assert turns == ["base", "=넓은 ", "wild", "base"]
    assert len(read_csv(tmp_path / "out/results.csv")) == 2
    assert "Only 2 of the 3" in (tmp_path / "out/results.md").read_text("utf-8")


def test_other_features_units_and_heads_and_a_test_in_unheard_noise(kasr, spec, phones, tmp_path):
    noise = write_audio(tmp_path / "noise/hum.wav", hiss())
    shutil.copytree(phones.lang, tmp_path / "work/lang/phone")
    shutil.copy(phones.lm, tmp_path / "work/lang/phone/lm.arpa")
    text = """\
base: ../conf/tiny.yaml
set: {recipe.copies: 0, training.epochs: 1}
search: {lm_weight: 3, length_bonus: 0}
variations:
  BPE: {set: {features: mfcc, recipe: {units: bpe, vocab_size: 200}}}
  hybrid: {set: {recipe.units: phone, model.head: {type: hybrid}}}
"""
    command = ["sweep", spec(text), tmp_path / "out", "--test-noise", noise.parent]
    assert "--aligner" in kasr.refuses(*command)
    copy = shutil.copy(noise, tmp_path / "copy.wav")
    assert "trains on" in kasr.refuses(*command, f"--set=augment.audio.noise={copy}")
    assert not (tmp_path / "out").exists()
    kasr(*command, "--aligner", phones.model)
    rows = read_csv(tmp_path / "out/results.csv")
    assert [row["dev_measure"] for row in rows] == ["CER", "frame accuracy"]
    assert all(float(row["test_noisy_cer"]) for row in rows)
    assert kasr("info", *tmp_path.glob("work/noisy/mfcc_*/*.gz"), "--get=cuts").out == "40\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds:", "seed:", "a.yaml:3: unknown key seed"),
        ("width: 32", "widht: 32", "Did you mean model.encoder.width?"),
        ("series:", "serie:", "a.yaml:7: unknown key serie"),
        ("  base:\n", "  base:\n  base:\n", "set twice"),
        ("recipe.copies: 0", "training.seed: 3", "`seeds`"),
        ("recipe.copies: 0", "recipe.copies: 1", "stage 3"),
        ("epochs: [1]", "tests: [eval]", "cuts_eval.jsonl.gz is missing"),
        ("  base:\n", "  base:\n  off: {set: {training.workers: 0}}\n", "base and off are one"),
        ("tiny.yaml", "gone.yaml", "gone.yaml"),
    ],
)
def test_a_mistake_is_named_before_any_training(kasr, spec, tmp_path, old, new, message):
    assert message in kasr.refuses("sweep", spec(SPEC.replace(old, new)), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("path", SPECS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_each_study_is_in_both_recipes_and_its_variations_all_differ(path):
    sweep = read_sweep(path, (), None, None)
    assert len({one.config for one in sweep.variations}) == len(sweep.variations) > 1
    assert sweep.work == path.parent.parent / "work"
    assert [other.name for other in SPECS].count(path.name) == 2
