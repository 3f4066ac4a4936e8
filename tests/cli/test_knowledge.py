"""Language models and hotwords, through the commands."""

import json
import shutil

import pytest

from kasr_cli.api import load
from kasr_cli.stages.tune import Tuned, hill_climb
from kasr_cli.utils.tables import read_table
from tests.helpers import SMOKE, snapshot, speech, write, write_audio


@pytest.fixture(scope="module")
def lm(kasr, small, tmp_path_factory):
    path = tmp_path_factory.mktemp("lm") / "lm.arpa"
    kasr("lm", small.cuts, "--out", path, "--lang", small.lang)
    return path


@pytest.fixture(scope="module")
def weak(learn):
    return learn("training.epochs=11")


@pytest.fixture
def cer(kasr, small, tmp_path):
    def decoded(model, *options):
        kasr("decode", model, small.features, tmp_path / "hyp", *options)
        report = json.loads(kasr("score", small.cuts, tmp_path / "hyp", "--json").out)
        return report["cer"]["rate"]

    return decoded


def test_a_language_model_helps_and_tuning_finds_its_weights(kasr, small, weak, lm, cer, tmp_path):
    fused = cer(weak, "--lm", lm)
    assert fused < 0.8 * cer(weak, "--method=beam")
    command = ["tune", weak, small.features, tmp_path / "weights", "--lm", lm]
    outcome = kasr(*command)
    tuned = cer(weak, "--lm", lm, *outcome.out.split())
    assert tuned <= fused
    assert f"CER {tuned:.2f}%" in outcome.err
    again = kasr(*command)
    assert (again.out, "up to date" in again.err) == (outcome.out, True)


def test_a_climb_that_ends_worse_than_no_language_model_gives_none(
    kasr, small, weak, lm, tmp_path, monkeypatch
):
    monkeypatch.setattr("kasr_cli.stages.tune.hill_climb", lambda cer, _: Tuned(cer(3, -5), 3, -5))
    tuned = kasr("tune", weak, small.features, tmp_path / "weights", "--lm", lm).out
    assert tuned == "--lm-weight=0.0 --length-bonus=0.0\n"


def test_the_climb_follows_a_slanting_valley():
    best = hill_climb(lambda a, b: 9 * (b - 2.5 * a) ** 2 + (a - 1.1) ** 2, (0.4, 1))
    assert best == pytest.approx((0, 1.1, 2.75))


def test_hotwords_help_and_an_edit_is_noticed(weak, cer, tmp_path):
    words = {
        word for line in read_table(SMOKE / "dev/text").values() for word in line.value.split()
    }
    file = write(tmp_path / "hotwords", "\r\n".join(words), "cp949")
    plain, helped = cer(weak, "--method=beam"), cer(weak, "--hotwords", file)
    assert helped < plain
    write(file, "\n")
    assert cer(weak, "--hotwords", file) == plain


def test_every_head_and_stream_takes_them(kasr, transducer, attention, exported, lm, cer, tmp_path):
    audio, hotwords = write_audio(tmp_path / "a.wav", speech()), write(tmp_path / "hot", "거실\n")
    both = ["--lm", lm, "--hotwords", hotwords]
    # With a vast bonus, a search that really uses it writes far too much.
    wordy = [*both, "--lm-weight=0", "--length-bonus=5"]
    for model, *options in [(transducer,), (transducer, "--chunk-ms=320"), (attention,)]:
        assert cer(model, *options, *both) < cer(model, *options, *wordy)
    export = exported(transducer, "--int8")
    assert kasr("stream", export, audio, *both).out != kasr("stream", export, audio, *wordy).out
    text = load(export, lm=lm, hotwords=["거실"]).transcribe(audio).text
    assert kasr("transcribe", export, audio, *both).out == f"{text}\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--lm LM --method greedy", "Use beam"),
        ("--lm-weight 0.3", "are for --lm"),
        ("--lm LM --lm-weight 4", "takes 0 to 3"),
        ("--hotword-boost 2", "is for --hotwords"),
        ("--hotwords SCORED", "scored:2: write one hotword a line"),
        ("--lm gone", "gone: No such file"),
        ("--graph gone", "model of phones"),
        ("--backend k2", "is for --graph"),
    ],
)
def test_a_mistake_gets_one_message(kasr, model, small, lm, tmp_path, options, message):
    files = {"LM": lm, "SCORED": write(tmp_path / "scored", "1,000원\n삼성\t2.5\n")}
    options = [files.get(option, option) for option in options.split()]
    assert message in kasr.refuses("decode", model, small.features, tmp_path / "hyp", *options)


def test_an_export_holds_its_language_model(kasr, small, weak, exported, tmp_path):
    def texts(folder, *options):
        kasr("decode", folder, small.features, tmp_path / "hyp", *options)
        return (tmp_path / "hyp").read_text()

    kasr("lm", small.cuts, "--out", lm := tmp_path / "lm.npz")
    own = shutil.copy(lm, tmp_path / "own.npz")
    stored = ["--lm-weight=0.2", "--length-bonus=3", "--beam=2"]
    kasr("export", weak, tmp_path / "export", "--lm", own, *stored)
    own.unlink()
    export, bare = (tmp_path / "export").rename(tmp_path / "moved"), exported(weak)
    assert kasr("info", export, "--get=search.lm_weight").out == "0.2\n"
    hotwords = write(tmp_path / "hot", "거실\n")
    found = set()
    for given, meant in [
        ([], ["--lm", lm, *stored]),
        (["--lm=none"], []),
        (["--method=greedy"], []),
        (["--lm", lm], ["--lm", lm]),
        (["--lm-weight=0.1"], ["--lm", lm, "--lm-weight=0.1", "--beam=2"]),
        (["--length-bonus=-2"], ["--lm", lm, *stored, "--length-bonus=-2"]),
        (
            ["--hotwords", hotwords, "--beam=4"],
            ["--lm", lm, *stored[:2], "--hotwords", hotwords, "--beam=4"],
        ),
    ]:
        found.add(text := texts(export, *given))
        assert text == texts(bare, *meant)
    assert len(found) == 6
    assert "are for --lm" in kasr.refuses(
        "decode", export, small.features, tmp_path / "hyp", "--lm=none", "--lm-weight=1"
    )


def test_every_interface_uses_an_exports_language_model(kasr, transducer, exported, lm, tmp_path):
    wordy = ["--lm", lm, "--lm-weight=0", "--length-bonus=5"]
    export, bare = exported(transducer, *wordy), exported(transducer)
    audio = write_audio(tmp_path / "a.wav", speech())
    for command in ("stream", "transcribe"):
        text = kasr(command, export, audio).out
        assert text == kasr(command, bare, audio, *wordy).out != kasr(command, bare, audio).out
    assert f"{load(export).transcribe(audio).text}\n" == text
    assert load(export, lm="none").transcribe(audio).text == load(bare).transcribe(audio).text
    sizes = [json.loads(kasr("bench", x, audio, "--json").out)["size_mb"] for x in (bare, export)]
    assert sizes[0] < sizes[1]


def test_exporting_again_follows_the_language_model(kasr, small, weak, lm, tmp_path):
    out, search = tmp_path / "export", tmp_path / "export/search.yaml"
    kasr("export", weak, out, "--lm", lm)
    assert "up to date" in kasr("export", weak, out, "--lm", lm).err
    kasr("export", weak, out, "--lm", lm, "--lm-weight=0.7")
    assert "lm_weight: 0.7" in search.read_text()
    kasr("lm", small.cuts, "--out", tmp_path / "syllables.arpa", "--units=syllable")
    before = snapshot(out)
    for option, message in [
        (f"--lm={tmp_path}/syllables.arpa", "syllables.arpa is over syllables"),
        ("--lm=gone", "gone is no file"),
        ("--beam=4", "Add --lm"),
        ("--lm-weight=1", "are for --lm"),
    ]:
        assert message in kasr.refuses("export", weak, out, option)
    assert snapshot(out) == before
    kasr("export", weak, out)
    assert not search.exists()
    assert not (out / "lm.npz").exists()
    kasr("export", weak, out, "--lm", lm)
    write(search, search.read_text().replace("0.5", "0.6"))
    assert "search.yaml exists and would be lost" in kasr.refuses("export", weak, out)
