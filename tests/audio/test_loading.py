import os
import struct

import numpy as np
import pytest

from kasr_cli.audio.loading import AudioError, load_audio, probe
from tests.helpers import hiss, tone, write_audio


@pytest.mark.parametrize(
    ("rate", "subtype"), [(8000, "PCM_16"), (44100, "PCM_24"), (48000, "FLOAT")]
)
def test_any_rate_and_both_channels_are_heard(tmp_path, rate, subtype):
    right_only = np.stack([np.zeros(rate), 2 * tone(440, rate=rate)], axis=1)
    samples = load_audio(write_audio(tmp_path / "a.wav", right_only, rate, subtype=subtype))
    np.testing.assert_allclose(samples[200:-200], tone(440)[200:-200], atol=1e-3)


def test_headerless_audio_loses_its_odd_last_byte(tmp_path):
    (tmp_path / "a.pcm").write_bytes(struct.pack("<2h", 16384, -8192) + b"\x7f")
    assert load_audio(tmp_path / "a.pcm").tolist() == [0.5, -0.25]


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.opus", "a.ogg", "a.mp3"])
@pytest.mark.parametrize("share", [0, 0.0001, 0.6])
def test_a_cut_off_file_is_refused(tmp_path, name, share):
    options = {"format": "OGG", "subtype": "OPUS"} if name == "a.opus" else {}
    path = write_audio(tmp_path / name, hiss(5), **options)
    assert probe(path).duration == pytest.approx(5, abs=0.1)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(AudioError, match=name):
        (load_audio if name == "a.mp3" else probe)(path)


@pytest.mark.parametrize("subtype", ["OPUS", "VORBIS", "PCM_16"])
def test_damage_in_the_middle_is_refused(tmp_path, subtype):
    container = "FLAC" if subtype == "PCM_16" else "OGG"
    path = write_audio(
        tmp_path / "a", hiss(7, rate=48000), 48000, format=container, subtype=subtype
    )
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 300] = bytes(300)
    path.write_bytes(data)
    with pytest.raises(AudioError, match="damaged"):
        load_audio(path)


def test_a_file_name_that_is_not_utf_8(tmp_path):
    name = os.fsdecode("음성.wav".encode("cp949"))
    assert len(load_audio(write_audio(tmp_path / "a.wav", hiss()).rename(tmp_path / name))) == 16000


def test_a_wav_file_from_a_pipe_is_whole(tmp_path):
    path = write_audio(tmp_path / "a.wav", hiss())
    data = path.read_bytes()
    path.write_bytes(data[:4] + b"\xff" * 4 + data[8:40] + b"\xff" * 4 + data[44:])
    assert len(load_audio(path)) == 16000


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    path = write_audio(tmp_path / "a.wav", np.array([0, np.nan]), subtype="FLOAT")
    with pytest.raises(AudioError, match="not numbers"):
        load_audio(path)


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64", "W64", "AIFF"])
def test_a_stated_length_is_checked_and_a_tag_after_it_is_no_audio(tmp_path, container):
    path = write_audio(tmp_path / "a", hiss(), format=container, subtype="PCM_16")
    whole = path.read_bytes()
    path.write_bytes(whole + b"id3 " + bytes(9000))
    assert len(load_audio(path)) >= 16000
    path.write_bytes(whole[:-100])
    with pytest.raises(AudioError, match="cut off"):
        probe(path)
