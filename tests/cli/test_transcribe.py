import json
import os
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
import soxr

from kasr_cli.api import load
from kasr_cli.utils.tables import read_table
from tests.helpers import RATE, SMOKE, hiss, speech, write, write_audio, write_media

TEXTS = [entry.value for _, entry in sorted(read_table(SMOKE / "dev/text").items())]
AUDIO = min(SMOKE.glob("dev/audio/*.opus"))


@pytest.fixture
def export(transducer, exported):
    return exported(transducer, "--int8")


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("transducer", "greedy"),
        ("transducer", "beam"),
        ("transducer", "ctc-greedy"),
        ("attention", "beam"),
    ],
)
@pytest.mark.slow
def test_a_long_recordings_words_lie_where_they_are_said(kasr, request, tmp_path, name, method):
    parts = [np.pad(speech(number), (25 * RATE, 0)) for number in range(6)]
    path = write_audio(tmp_path / "long.flac", np.concatenate(parts))
    command = ["transcribe", request.getfixturevalue(name), path, "--method", method]
    found = json.loads(kasr(*command, "--format=json").out)
    assert found["text"] + "\n" == kasr(*command).out
    assert (found["file"], found["duration"]) == (str(path), round(sum(map(len, parts)) / RATE, 3))
    ends = np.cumsum([len(part) for part in parts]) / RATE
    for number, (segment, end) in enumerate(zip(found["segments"], ends, strict=True)):
        words = segment["words"]
        assert " ".join(word["text"] for word in words) == segment["text"]
        times = [time for word in words for time in (word["start"], word["end"])]
        assert times == sorted(times)
        assert end - len(speech(number)) / RATE - 0.3 <= times[0] < times[-1] <= end + 0.3
        assert all(0 < word["confidence"] <= 1 for word in words)


@pytest.mark.parametrize(("form", "codec"), [("srt", "srt"), ("vtt", "webvtt")])
def test_ffmpeg_reads_the_subtitles(kasr, export, tmp_path, form, codec):
    samples = np.concatenate([np.pad(speech(number), (3 * RATE, 0)) for number in range(2)])
    path = write_audio(tmp_path / "강의 1.wav", samples)
    kasr("transcribe", export, path, "--format", form, "--out-dir", tmp_path / "out")
    written = tmp_path / f"out/강의 1.{form}"
    assert written.read_text("utf-8") == kasr("transcribe", export, path, "--format", form).out
    with av.open(written) as subtitles:
        cues = [packet for packet in subtitles.demux() if packet.size]
        assert subtitles.streams[0].codec_context.name == codec
        assert 2.6 < cues[0].pts * cues[0].time_base < 3.6
    text = " ".join(bytes(cue).decode() for cue in cues) + "\n"
    assert text == kasr("transcribe", export, path, "--written").out
    assert text != kasr("transcribe", export, path).out
    assert "주세요." not in kasr("transcribe", export, path, "--format", form, "--no-written").out


def test_written_text_through_each_interface(kasr, export, tmp_path):
    path, text = write_audio(tmp_path / "a.wav", speech(4)), "지금은 7시 20분입니다."
    assert kasr("transcribe", export, path).out == "지금은 일곱 시 이십 분입니다\n"
    assert kasr("transcribe", export, path, "--written").out == text + "\n"
    assert kasr("stream", export, path, "--written").out == text + "\n"
    model = load(export)
    (segment,) = model.transcribe(path, written=True).segments
    assert [word.text for word in segment.words] == text.split()
    stream = model.open_stream(written=True)
    assert [*stream.accept(speech(4)), *stream.finish()][-1].text == text


def test_a_video_gives_the_text_of_its_audio(kasr, export, tmp_path):
    video = write_media(
        tmp_path / "a.mkv", soxr.resample(speech(), RATE, 48000), 48000, "flac", True
    )
    assert kasr("transcribe", export, video).out == kasr("transcribe", export, AUDIO).out != "\n"


def test_nothing_and_silence_give_empty_text(kasr, export, tmp_path):
    silences = [hiss(0), hiss(0.01), np.zeros(30 * RATE), hiss(130)]
    files = [write_audio(tmp_path / f"{number}.wav", x) for number, x in enumerate(silences)]
    assert kasr("transcribe", export, *files).out == "\n" * 4
    assert "empty" in kasr.refuses("transcribe", export, write(tmp_path / "empty.wav", ""))


def test_among_many_files_a_bad_one_keeps_its_json_line(kasr, export, tmp_path):
    cp949_name = shutil.copy(AUDIO, tmp_path / os.fsdecode("말.opus".encode("cp949")))
    files = [write(tmp_path / "bad.m4a", "no audio"), tmp_path / "gone.mp4", tmp_path, cp949_name]
    outcome = kasr.attempt("transcribe", export, *files, "--format=json")
    lines = [json.loads(line.encode()) for line in outcome.out.splitlines()]
    assert [line["file"] for line in lines] == list(map(str, files))
    assert ["error" in line for line in lines] == [True, True, True, False]
    assert (outcome.status, outcome.err.count("error:")) == (1, 3)


def test_no_output_file_is_lost(kasr, export, tmp_path):
    copy = shutil.copy(AUDIO, tmp_path)
    assert "--out-dir" in kasr.refuses("transcribe", export, AUDIO, copy, "--format=srt")
    assert "2 recordings" in kasr.refuses("transcribe", export, AUDIO, copy, "--out-dir", tmp_path)
    mine = write(tmp_path / f"{AUDIO.stem}.txt", "a corpus's transcript")
    assert "--overwrite" in kasr.refuses("transcribe", export, copy, "--out-dir", tmp_path)
    assert mine.read_text() == "a corpus's transcript"
    kasr("transcribe", export, copy, "--out-dir", tmp_path, "--overwrite")
    assert mine.read_text("utf-8") == kasr("transcribe", export, copy).out


def test_an_output_that_cannot_be_written_does_not_stop_the_rest(kasr, export, tmp_path):
    (tmp_path / f"{AUDIO.stem}.json").mkdir()
    longest = shutil.copy(AUDIO, tmp_path / f"{'가' * 83}.ogg")
    options = ["--out-dir", tmp_path, "--overwrite", "--format=json"]
    assert "is a folder" in kasr.refuses("transcribe", export, AUDIO, longest, *options)
    assert longest.with_suffix(".json").is_file()


@pytest.mark.parametrize("command", ["transcribe", "stream"])
def test_an_export_runs_without_torch_and_lhotse(export, command):
    line = [sys.executable, "-X", "importtime", "-m", "kasr_cli", command, export, AUDIO]
    result = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert imported & {"torch", "lhotse", "scipy", "onnx"} == set()
    assert result.stdout.startswith(TEXTS[0][:2])


def test_bench(kasr, model, export):
    found = json.loads(kasr("bench", export, AUDIO, AUDIO, "--json").out)
    assert found["audio_seconds"] == pytest.approx(2 * len(speech()) / RATE, abs=0.01)
    size = sum(path.stat().st_size for path in [*export.glob("*.onnx"), export / "tokens.txt"])
    assert found["size_mb"] == pytest.approx(size / 1e6, abs=0.001)
    assert found["latency_median_ms"] <= found["latency_p99_ms"]
    assert all(value > 0 for value in found.values())
    offline = dict(line.split() for line in kasr("bench", model, AUDIO).out.splitlines())
    assert (offline.keys(), offline["latency_p99_ms"]) == (found.keys(), "null")
