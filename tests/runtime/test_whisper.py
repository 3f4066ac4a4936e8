"""The real whisper-tiny as a MODEL. It comes from the Hugging Face hub."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from kasr_cli.api import UserError, load
from kasr_cli.runtime.packing import GAP
from kasr_cli.runtime.segmentation import Piece
from kasr_cli.runtime.transcript import has_loop
from kasr_cli.runtime.whisper_folder import WhisperFolder, is_whisper
from kasr_cli.search.options import SearchOptions
from kasr_cli.utils.tables import read_table
from tests.helpers import RATE, hiss, speech, tone, write, write_audio

TINY = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        try:
            folder = WhisperFolder(Path(TINY))
        except UserError as error:
            if "hub did not give" not in str(error):
                raise
            pytest.skip(str(error))
        yield folder


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("네 네 네 네 맞아요", False),
        ("1000000000000000원", False),
        ("그래서 저는 그 그 그 그 그 그 그 그 그 그 그 그", True),
        ("안녕 " + "이렇게 해서, " * 4, True),
    ],
)
def test_a_loop_is_told_from_speech(text, expected):
    assert has_loop(text) is expected


def test_a_mistyped_path_is_no_name_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "exp/mine/config.json", "{}")
    assert is_whisper(Path(TINY))
    assert is_whisper(Path("exp/mine"))
    write(tmp_path / "exp/mine/export.yaml", "")
    for path in ("exp/mine", "exp/whisper", "work/exp/whisper", "whisper", "gone/model"):
        assert not is_whisper(Path(path))


@pytest.mark.slow
def test_it_transcribes_with_times_and_writes_nothing_for_noise(kasr, tiny, tmp_path):
    audio = write_audio(tmp_path / "a.wav", np.concatenate([np.zeros(40 * RATE), speech(3)]))
    outcome = kasr("transcribe", TINY, audio, "--format=json")
    assert "Converting" not in outcome.err
    (segment,) = json.loads(outcome.out)["segments"]
    assert re.search("[가-힣]{2}", segment["text"])
    assert " ".join(word["text"] for word in segment["words"]) == segment["text"]
    assert 38.9 <= segment["words"][0]["start"] < segment["words"][-1]["end"] <= segment["end"]
    assert kasr("transcribe", TINY, audio, "--format=srt").out.startswith("1\n00:00:")
    model = load(tiny.folder)
    assert model.transcribe(audio).text == segment["text"]
    for noise in (np.zeros(3 * RATE), hiss(3), tone(440, 3), np.zeros(1)):
        assert model.transcribe(noise).text == ""
    with pytest.raises(UserError, match="cannot stream"):
        model.open_stream()


@pytest.mark.slow
def test_a_window_may_be_quite_full(tiny):
    pieces = [Piece(0, np.resize(speech(n), 15 * RATE - GAP // 2)) for n in range(2)]
    segments = tiny.load_recognizer(SearchOptions(), 1).segments(pieces)
    assert [segment.end for segment in segments] == [14.88] * 2


@pytest.mark.slow
def test_decode_and_bench_take_it_and_the_rest_say_why_not(kasr, tiny, small, tmp_path):
    cuts, hyp = tmp_path / "cuts.jsonl", tmp_path / "hyp"
    kasr("features", small.cuts, tmp_path / "all.jsonl")
    cuts.write_text("".join((tmp_path / "all.jsonl").read_text().splitlines(True)[:3]))
    kasr("decode", TINY, cuts, hyp)
    assert [bool(entry.value) for entry in read_table(hyp).values()] == [True] * 3
    assert "up to date" in kasr("decode", TINY, cuts, hyp).err
    facts = json.loads(kasr("bench", TINY, cuts, "--json").out)
    assert (facts["stream_rtf"], 35 < facts["size_mb"] < 55, facts["rtf"] > 0) == (None, True, True)
    assert "only --beam" in kasr.refuses("decode", TINY, cuts, hyp, "--nbest=2")
    assert "cannot stream" in kasr.refuses("decode", TINY, cuts, hyp, "--chunk-ms=320")
    assert "only transcribe, decode" in kasr.refuses("align", TINY, cuts, tmp_path / "out.jsonl")
    write(tmp_path / "other/config.json", "{}")
    assert "no whole Whisper" in kasr.refuses("decode", tmp_path / "other", cuts, hyp)
