import shutil
import unicodedata

import lhotse
import numpy as np
import pytest

from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest
from tests.helpers import (
    SMOKE,
    cases,
    hiss,
    kaldi_folder,
    ksponspeech_tree,
    read_csv,
    snapshot,
    tone,
    write,
    write_audio,
)


def load(folder, split):
    cuts = lhotse.load_manifest(folder / f"cuts_{split}.jsonl.gz")
    lhotse.validate(cuts, read_data=True)
    return {cut.id: cut for cut in cuts}


def samples_of(folder, split):
    return {row.id: load_samples(row) for row in read_manifest(folder / f"cuts_{split}.jsonl.gz")}


def texts(cuts):
    return {name: cut.supervisions[0].text for name, cut in cuts.items()}


@pytest.mark.parametrize(("ending", "subtype"), [("flac", "PCM_16"), ("opus", "OPUS")])
def test_pansori_is_split_by_speaker(kasr, tmp_path, ending, subtype):
    speakers = {"train": "6rOg6rG07ZiB", "dev": "6rmA6riw7LC9", "test": "67CV7Z2s7KeE"}
    for speaker in speakers.values():
        talk = tmp_path / "corpus/any-top/data" / speaker / "a-b"
        write(talk / f"{speaker}-a-b.trans.txt", f"{speaker}-a-b-0001 ♪ TED 2012년에\n")
        write(talk / f"._{speaker}-a-b.trans.txt", "\0\5\x16")
        for number in (1, 2):
            path = talk / f"{speaker}-a-b-000{number}.{ending}"
            write_audio(path, hiss(), format="OGG" if ending == "opus" else None, subtype=subtype)
    before = snapshot(tmp_path / "corpus")
    kasr("prepare", "pansori", tmp_path / "corpus", tmp_path / "out", "--max-skipped=50")
    assert snapshot(tmp_path / "corpus") == before
    for split, speaker in speakers.items():
        cuts = load(tmp_path / "out", split)
        assert texts(cuts) == {f"{speaker}-a-b-0001": "TED 2012년에"}
        assert [cut.supervisions[0].speaker for cut in cuts.values()] == [speaker]
        report = (tmp_path / f"out/skipped_{split}.txt").read_text()
        assert report.startswith(f"{speaker}-a-b-0002 ")
        assert report.endswith("it has no transcript\n")


@pytest.mark.parametrize(
    ("side", "scripts", "eval_folder"),
    [("spelling", ".", "KsponSpeech_eval"), ("pronunciation", "KsponSpeech_scripts", ".")],
)
def test_ksponspeech_opens_in_plain_lhotse(kasr, tmp_path, side, scripts, eval_folder):
    root = tmp_path / "한국어 음성's $HOME; %s"
    audio = ksponspeech_tree(root, scripts, eval_folder)
    kasr("prepare", "ksponspeech", root, tmp_path / "out", "--side", side)
    expected = [row[1 if side == "spelling" else 2] for row in cases("ksponspeech.tsv")]
    assert list(texts(load(tmp_path / "out", "train")).values()) == [t for t in expected if t]
    assert "transcript is empty" in (tmp_path / "out/skipped_train.txt").read_text("utf-8")
    for split in ("dev", "eval_clean", "eval_other"):
        cuts = load(tmp_path / "out", split)
        assert len(cuts) == 2
        for name, cut in cuts.items():
            np.testing.assert_array_equal(cut.load_audio()[0], audio[name])
            np.testing.assert_array_equal(samples_of(tmp_path / "out", split)[name], audio[name])
    assert not list((tmp_path / "out").glob("*.store"))


def test_ksponspeech_names_the_line_that_it_cannot_read(kasr, tmp_path):
    ksponspeech_tree(tmp_path)
    script = tmp_path / "dev.trn"
    write(script, script.read_text("utf-8").replace("어/", "(어)/(어"))
    assert "dev.trn:2: a bracket" in kasr("prepare", "ksponspeech", tmp_path, tmp_path / "a").err
    write(script, "\nno separator\n")
    assert "dev.trn:2" in kasr.refuses("prepare", "ksponspeech", tmp_path, tmp_path / "b")


def test_kaldi_segments(kasr, tmp_path):
    samples = hiss(3)
    write_audio(tmp_path / "wav/긴 녹음.wav", samples, subtype="FLOAT")
    folder = tmp_path / "data/test"
    write(folder / "wav.scp", "rec wav/긴 녹음.wav\nx ~nobody-here/a.wav\n")
    write(folder / "segments", "a rec 0.5 1.25\nb rec 2 -1\nc rec 2.5 3.2\nd rec 3 9\ne x 0 1\n")
    write(folder / "text", "a 하나\nb\nc 셋\nd 넷\ne 다섯\nf 여섯\n")
    write(folder / "utt2spk", "a 화자\n")
    kasr("prepare", "kaldi", tmp_path / "data", tmp_path / "out", "--max-skipped=50")
    cuts = load(tmp_path / "out", "test")
    assert list(texts(cuts).values()) == ["하나", "", "셋", "넷", "다섯", "여섯"]
    assert [name for name, cut in cuts.items() if cut.has_custom("unreadable")] == ["d", "e", "f"]
    assert cuts["a"].supervisions[0].speaker == "화자"
    for name, part in {"a": slice(8000, 20000), "b": slice(32000, None)}.items():
        np.testing.assert_array_equal(cuts[name].load_audio()[0], samples[part])
        np.testing.assert_array_equal(samples_of(tmp_path / "out", "test")[name], samples[part])
    assert cuts["c"].duration == 0.5
    report = (tmp_path / "out/skipped_test.txt").read_text("utf-8")
    assert [line.split()[0] for line in report.splitlines()] == ["d", "e", "f"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp949", "utf-16"])
def test_tables_as_people_save_them(kasr, tmp_path, encoding):
    folder = kaldi_folder(tmp_path / "train", {"처음": "", "b": ""})
    text = "처음\t안녕  하세요 \r\n\r\n b ３시"
    write(
        folder / "text",
        text if encoding == "cp949" else unicodedata.normalize("NFD", text),
        encoding,
    )
    write(folder / "wav.scp", '처음 .\\처음.wav\r\nb "b.wav"\r\n', encoding)
    kasr("prepare", "kaldi", folder, tmp_path / "out")
    assert texts(load(tmp_path / "out", "train")) == {"처음": "안녕 하세요", "b": "3시"}


def test_other_rates_and_stereo_are_converted(kasr, tmp_path):
    folder = kaldi_folder(tmp_path / "train", {"a": "가"})
    write_audio(folder / "a.wav", np.stack([np.zeros(48000), tone(440, rate=48000)], 1), 48000)
    kasr("prepare", "kaldi", folder, tmp_path / "out")
    samples = load(tmp_path / "out", "train")["a"].load_audio()
    np.testing.assert_allclose(samples[0, 200:-200], tone(440)[200:-200] / 2, atol=1e-3)


def test_a_command_runs_only_when_allowed(kasr, tmp_path):
    folder = kaldi_folder(tmp_path / "train", {"a": "가", "b": "나"})
    write(folder / "wav.scp", f"a touch {tmp_path}/ran; cat {folder}/a.wav |\nb false |\n")
    command = ["prepare", "kaldi", folder, tmp_path / "out"]
    assert "wav.scp:1" in kasr.refuses(*command)
    assert not (tmp_path / "ran").exists()
    assert "failed with status 1" in kasr(*command, "--run-commands", "--max-skipped=50").err
    (cut,) = load(tmp_path / "out", "train").values()
    assert (cut.duration, cut.recording.sources[0].type) == (1, "file")


def test_unusable_utterances_are_listed_with_their_reasons(kasr, tmp_path):
    names = ["good", "missing", "empty", "garbage", "cut", "blip", "long"]
    folder = kaldi_folder(tmp_path / "train", dict.fromkeys(names, "가") | {"wordless": "..."})
    (folder / "missing.wav").unlink()
    write(folder / "empty.wav", "")
    write(folder / "garbage.wav", "no audio here")
    (folder / "cut.wav").write_bytes((folder / "cut.wav").read_bytes()[:9000])
    write_audio(folder / "blip.wav", hiss(0.001))
    write_audio(folder / "long.wav", hiss(121))
    outcome = kasr("prepare", "kaldi", folder, tmp_path / "out", "--max-skipped=90")
    assert "Skipped 7 utterances" in outcome.err
    assert list(load(tmp_path / "out", "train")) == ["good"]
    reasons = ["missing", "empty", "not readable", "cut off", "10 ms", "120 s", "transcript"]
    lines = (tmp_path / "out/skipped_train.txt").read_text().splitlines()
    for line, reason in zip(lines, reasons, strict=True):
        assert reason in line.split(": ")[-1]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("text", "a 가\na 나\n", "text:2: the id a is also on line 1"),
        ("segments", "a a 0,5 1\n", "segments:1"),
        ("segments", "a a 2 1\n", "segments:1"),
        ("wav.scp", "a\n", "wav.scp:1"),
        ("a.wav", "broken", "a.wav"),
    ],
)
def test_a_mistake_in_one_split_leaves_no_output(kasr, tmp_path, name, text, message):
    good = kaldi_folder(tmp_path / "data/dev", {"a": "가"})
    write_audio(good / "a.wav", hiss(rate=8000), 8000)
    write(kaldi_folder(tmp_path / "data/train", {"a": "가"}) / name, text)
    assert message in kasr.refuses("prepare", "kaldi", tmp_path / "data", tmp_path / "new/out")
    assert not (tmp_path / "new").exists()


def test_two_copies_of_a_corpus_are_refused(kasr, tmp_path):
    write(tmp_path / "a/s/t/s-t.trans.txt", "s-t-1 가\n")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert "s-t-1 occurs 2 times" in kasr.refuses("prepare", "pansori", tmp_path, tmp_path / "out")


def test_a_second_run_writes_only_if_something_changed(kasr, tmp_path):
    folder, out = kaldi_folder(tmp_path / "train", {"a": "가"}), tmp_path / "out"
    kasr("prepare", "kaldi", folder, out)
    before = snapshot(out)
    kasr("prepare", "kaldi", folder, out)
    assert snapshot(out) == before
    write(folder / "text", "a 나\n")
    kasr("prepare", "kaldi", folder, out)
    assert texts(load(out, "train")) == {"a": "나"}
    write_audio(folder / "a.wav", hiss(2))
    kasr("prepare", "kaldi", folder, out)
    assert load(out, "train")["a"].duration == 2


def test_past_a_tenth_of_the_corpus_the_stage_fails(kasr, tmp_path):
    folder = kaldi_folder(tmp_path / "train", {f"u{n}": "가" for n in range(20)}, 0.1)
    for n in range(2):
        (folder / f"u{n}.wav").unlink()
    assert "is missing (2)" in kasr("prepare", "kaldi", folder, tmp_path / "a").err
    write(folder / "u2.wav", "")
    assert "15% of 20" in kasr.refuses("prepare", "kaldi", folder, tmp_path / "b")
    assert not (tmp_path / "b").exists()
    kasr("prepare", "kaldi", folder, tmp_path / "b", "--max-skipped=15")


def test_unreadable_evaluation_audio_is_scored_as_deletions(kasr, model, tmp_path):
    """One file is broken before stage 1, and one after it."""
    folder = shutil.copytree(SMOKE / "dev", tmp_path / "test")
    cuts, features, hyp = tmp_path / "cuts_test.jsonl.gz", tmp_path / "f.jsonl", tmp_path / "hyp"
    (folder / "audio/m5-000.opus").unlink()
    assert "stay in test" in kasr("prepare", "kaldi", folder, tmp_path).err
    write(folder / "audio/m5-002.opus", "broken")
    assert "m5-002" in kasr("features", cuts, features).err
    assert (tmp_path / "f.jsonl.skipped.txt").read_text().startswith("m5-002 ")
    lhotse.validate(lhotse.load_manifest(features), read_data=True)
    assert "m5-000, m5-002 got no text" in kasr("decode", model, features, hyp).err
    reports = [
        kasr("score", ref, hyp, "--csv", tmp_path / "a.csv").out for ref in (folder / "text", cuts)
    ]
    assert reports[0] == reports[1]
    lost = [row for row in read_csv(tmp_path / "a.csv") if row["id"] in ("m5-000", "m5-002")]
    assert [row["character_errors"] == row["characters"] != "0" for row in lost] == [True, True]


def test_kaldi_segments_with_a_channel(kasr, tmp_path):
    sides = np.stack([hiss(2, 0), hiss(2, 1)], axis=1)
    folder = kaldi_folder(tmp_path / "train", {"call": ""})
    write_audio(folder / "call.wav", sides)
    write(folder / "text", "a 가\nb 나\nc 다\nd 라\n")
    write(folder / "segments", "a call 0 1 0\nb call 1 2 1\nc call 0 1 B\nd call 0 1 2\n")
    assert "no channel 2" in kasr("prepare", "kaldi", folder, tmp_path, "--max-skipped=25").err
    found = samples_of(tmp_path, "train")
    for name, own in {"a": sides[:16000, 0], "b": sides[16000:, 1], "c": sides[:16000, 1]}.items():
        np.testing.assert_allclose(found[name], own, atol=1e-4)
