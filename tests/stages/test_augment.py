import lhotse
import numpy as np
import pytest

from tests.helpers import hiss, snapshot, snr_of, write_audio


def test_copies_open_in_lhotse_and_reach_their_snr(kasr, small, tmp_path):
    write_audio(tmp_path / "noise/hum.wav", hiss(5))
    out = tmp_path / "out.jsonl.gz"
    kasr("augment", small.features, out, "--white", "--noise", tmp_path / "noise", "--copies", 2)
    cuts, clean = lhotse.load_manifest(out), lhotse.load_manifest(small.features)
    lhotse.validate(cuts, read_data=True)
    copies = [cut for cut in cuts if cut.has_custom("augmentation")]
    assert [cut for cut in cuts if not cut.has_custom("augmentation")] == list(clean)
    assert len({copy.load_audio().tobytes() for copy in copies}) == 2 * len(clean)
    assert {copy.augmentation["noise"] for copy in copies} == {"white", "hum.wav"}
    for copy in copies:
        original = clean[copy.augmentation["of"]]
        assert copy.supervisions[0].text == original.supervisions[0].text
        reached = snr_of(original.load_audio(), copy.load_audio())
        assert reached == pytest.approx(copy.augmentation["snr"], abs=0.5)
        expected = lhotse.Fbank().extract(copy.load_audio(), 16000)
        assert np.abs(copy.load_features() - expected).mean() < 0.02


def test_copies_have_their_inputs_features_and_their_own_duration(kasr, small, tmp_path):
    kasr("features", small.cuts, tmp_path / "mfcc.jsonl", "--type", "mfcc")
    effects = ["--speed", "0.9", "--gain", "-6,0", "--telephone"]
    kasr("augment", tmp_path / "mfcc.jsonl", tmp_path / "out.jsonl", *effects)
    cuts = lhotse.load_manifest(tmp_path / "out.jsonl")
    lhotse.validate(cuts, read_data=True)
    clean, copy = cuts[0], cuts[1]
    assert copy.duration == pytest.approx(clean.duration / 0.9, abs=1e-3)
    assert copy.supervisions[0].duration == pytest.approx(copy.duration)
    assert (copy.features_type, copy.num_features) == ("kaldi-mfcc", 40)


def test_copies_follow_from_the_seed_alone(kasr, small, tmp_path):
    def run(name, *options):
        kasr("augment", small.features, tmp_path / name, "--white", "--speed=0.9,1.1", *options)
        return [cut.load_features().tobytes() for cut in lhotse.load_manifest(tmp_path / name)]

    first = run("a.jsonl", "--jobs", 1)
    before = snapshot(tmp_path)
    run("a.jsonl", "--jobs", 2)
    assert snapshot(tmp_path) == before
    assert run("b.jsonl", "--jobs", 2) == first
    assert run("a.jsonl", "--seed", 1) != first
    assert "copies already" in kasr.refuses(
        "augment", tmp_path / "a.jsonl", tmp_path / "c.jsonl", "--white"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Name an effect"),
        (["--snr", "10", "--rir", "simulated"], "Add --white"),
        (["--white", "--snr", "10,loud"], "--snr 10,loud"),
        (["--white", "--snr", "nan"], "--snr nan"),
        (["--speed", "0"], "--speed 0"),
        (["--rir", "simulate"], "simulate does not exist"),
        (["--white", "--probability", "2"], "--probability 2"),
    ],
)
def test_wrong_options(kasr, small, tmp_path, options, message):
    assert message in kasr.refuses("augment", small.features, tmp_path / "out.jsonl", *options)
    assert list(tmp_path.iterdir()) == []
