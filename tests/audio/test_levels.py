"""Audio at any level, phase and scale gives the words of the clean file."""

import numpy as np
import pytest
import soundfile
import soxr

from kasr_cli.api import load
from kasr_cli.audio.levels import mix_down, normalize_level
from kasr_cli.audio.recordings import read_recording
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest
from tests.helpers import RATE, hiss, speech, write, write_audio, write_media

SAID = speech()
FAST = soxr.resample(SAID, RATE, 48000)
FLOAT = {"subtype": "FLOAT"}
FILES = {
    "opposite.wav": lambda path: write_audio(path, np.stack([SAID, -SAID], 1)),
    "unequal.flac": lambda path: write_audio(path, np.stack([-0.8 * FAST, FAST], 1), 48000),
    "opposite.m4a": lambda path: write_media(path, np.stack([SAID, -SAID], 1), RATE, "alac"),
    "unscaled.wav": lambda path: write_audio(path, FAST * 2**15, 48000, **FLOAT),
    "unscaled16k.wav": lambda path: write_audio(path, SAID * 2**15, **FLOAT),
    "unscaled32.wav": lambda path: write_audio(path, SAID * 2**31, **FLOAT),
    "quiet.wav": lambda path: write_audio(path, SAID / 100, **FLOAT),
    "scaled_twice.wav": lambda path: write_audio(path, SAID / 2**15, **FLOAT),
    "offset.wav": lambda path: write_audio(path, SAID / 100 + 0.05, **FLOAT),
    "opposite_offset.wav": lambda path: write_audio(path, np.stack([SAID, -SAID], 1) + 0.1),
    "quiet16bit.wav": lambda path: write_audio(path, SAID / 25),
    "header.pcm": lambda path: write_audio(path, FAST, 48000, format="WAV"),
    "header16k.pcm": lambda path: write_audio(path, SAID, format="WAV"),
}


def assert_is_the_speech(samples):
    assert len(samples) == pytest.approx(len(SAID), abs=2)
    assert abs(np.corrcoef(samples[: len(SAID) - 2], SAID[:-2])[0, 1]) > 0.99
    assert 0.5 < samples.std() / SAID.std() < 2


@pytest.mark.parametrize("name", FILES)
def test_transcribe_and_prepare_hear_the_clean_file(kasr, tmp_path, name):
    FILES[name](path := tmp_path / name)
    assert_is_the_speech(np.concatenate(list(read_recording(path))))
    write(tmp_path / "test.csv", f"audio,text\n{name},가\n")
    kasr("prepare", "custom", tmp_path / "test.csv", tmp_path)
    assert_is_the_speech(load_samples(read_manifest(tmp_path / "cuts_test.jsonl.gz")[0]))


def test_the_text_is_the_clean_files(kasr, model, tmp_path):
    clean = kasr("transcribe", model, write_audio(tmp_path / "clean.wav", SAID)).out
    for name in ("opposite.wav", "unscaled16k.wav", "header16k.pcm"):
        assert kasr("transcribe", model, FILES[name](tmp_path / name)).out == clean != "\n"
    loaded = load(model)
    assert loaded.transcribe(np.stack([SAID, -SAID], 1)).text == clean.strip()
    assert loaded.transcribe(SAID / 30).text == loaded.transcribe(SAID / 3000).text != ""


def test_a_click_does_not_pass_for_the_level(tmp_path):
    samples = np.concatenate([hiss(0.15) * 6, *[SAID / 100] * 12])
    read = np.concatenate(list(read_recording(write_audio(tmp_path / "a.wav", samples, **FLOAT))))
    assert_is_the_speech(read[-len(SAID) :])


def test_ordinary_audio_and_faint_noise_stay_as_they_are(tmp_path):
    dither = (np.random.default_rng(0).random(RATE) < 0.001) / np.float32(2**15)
    for samples in (SAID, SAID / 4, hiss() / 100, dither, np.zeros(RATE), np.zeros(0)):
        assert normalize_level(samples) is samples
    two = np.stack([SAID, hiss(len(SAID) / RATE)], 1)
    np.testing.assert_array_equal(mix_down(two), two.mean(axis=1))
    stored = soundfile.read(path := write_audio(tmp_path / "a.wav", SAID), dtype="float32")[0]
    np.testing.assert_array_equal(np.concatenate(list(read_recording(path))), stored)
