import numpy as np
import pytest
import soxr
from scipy.signal import correlate

from kasr_cli.audio.loading import AudioError
from kasr_cli.audio.recordings import read_recording
from tests.helpers import RATE, snr_of, speech, write, write_audio, write_media

SAID = np.concatenate([speech(number) for number in range(3)])


def read(path):
    return np.concatenate(list(read_recording(path)))


def at_rate(rate, channels=1):
    return np.tile(soxr.resample(SAID, RATE, rate)[:, None], channels)


def assert_holds_the_speech(samples, start=0):
    """Codecs add a few milliseconds at either end."""
    lag = correlate(samples, SAID).argmax() - len(SAID) + 1
    assert lag / RATE == pytest.approx(start, abs=0.08)
    assert (len(samples) - lag - len(SAID)) / RATE == pytest.approx(0, abs=0.1)
    assert snr_of(SAID[:-RATE], samples[lag:][: len(SAID) - RATE]) > 10


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"])
def test_wav_of_any_width(tmp_path, subtype):
    assert_holds_the_speech(
        read(write_audio(tmp_path / "a.WAV", at_rate(44100, 6), 44100, subtype=subtype))
    )


@pytest.mark.parametrize(
    ("name", "codec", "rate", "channels", "options"),
    [
        ("a.m4a", "aac", 44100, 2, {}),
        ("a.m4a", "alac", 22050, 1, {}),
        ("a.aac", "aac", 48000, 1, {}),
        ("a.mp3", "libmp3lame", 44100, 2, {}),
        ("a.mp3", "libmp3lame", 16000, 1, {"piped": True}),
        ("a.flac", "flac", 96000, 1, {"piped": True}),
        ("a.wav", "pcm_s16le", 16000, 2, {"piped": True}),
        ("a.opus", "libopus", 48000, 2, {}),
        ("a.webm", "libopus", 48000, 1, {"piped": True}),
        ("a.mp4", "aac", 48000, 6, {"video": True}),
        ("a.mkv", "flac", 48000, 8, {"video": True}),
        ("a.avi", "libmp3lame", 44100, 2, {"video": True}),
        ("a.ts", "aac", 48000, 2, {"video": True}),
    ],
    ids=str,
)
def test_what_ffmpeg_writes(tmp_path, capfd, name, codec, rate, channels, options):
    path = write_media(tmp_path / name, at_rate(rate, channels), rate, codec, **options)
    assert_holds_the_speech(read(path))
    assert capfd.readouterr().err == ""


def test_the_content_counts_and_not_the_name(tmp_path):
    path = write_media(tmp_path / "a.m4a", SAID, RATE, "aac")
    assert_holds_the_speech(read(path.rename(tmp_path / "녹음 10:30 %d.wav")))


def test_audio_that_starts_after_the_picture_stays_in_step_with_it(tmp_path):
    path = write_media(tmp_path / "a.mkv", SAID, RATE, "flac", video=True, start=3)
    assert_holds_the_speech(read(path), start=3)


def test_files_of_two_rates_joined_end_to_end(tmp_path):
    parts = [
        write_media(
            tmp_path / "a.mp3", at_rate(rate, channels), rate, "libmp3lame", piped=True
        ).read_bytes()
        for rate, channels in [(44100, 2), (32000, 1)]
    ]
    (tmp_path / "a.mp3").write_bytes(b"".join(parts))
    assert len(read(tmp_path / "a.mp3")) == pytest.approx(2 * len(SAID), rel=0.03)


def test_bad_files_are_named_with_the_cause(tmp_path, monkeypatch):
    whole = write_media(tmp_path / "whole.m4a", SAID, RATE, "aac").read_bytes()
    indexed = write_media(tmp_path / "b.m4a", SAID, RATE, "aac", movflags="faststart").read_bytes()
    noise = np.random.default_rng(0).bytes(9000)
    monkeypatch.chdir(tmp_path)
    for content, message in [
        (whole[: len(whole) // 2], "not readable"),
        (indexed[: len(indexed) // 2], "cut off"),
        (whole[:9000] + noise + whole[18000:], "damaged|cannot be decoded"),
        (
            write_media(tmp_path / "c.mp4", None, RATE, None, video=True).read_bytes(),
            "no audio track",
        ),
        (b"ffconcat version 1.0\nfile whole.m4a\n", "not readable"),
        (b"RIFF", "not readable"),
    ]:
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(AudioError, match=message):
            read(tmp_path / "bad")
    with pytest.raises(AudioError, match=r"not readable|no audio track"):
        read(write(tmp_path / "notes.txt", "회의록\n" * 500))
