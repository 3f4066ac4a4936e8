import av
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
        ("a.wav", "libmp3lame", 44100, 1, {}),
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


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *[("a.mkv", "flac"), ("a.webm", "libopus"), ("a.flv", "aac"), ("a.mp3", "libmp3lame")],
        *[("a.aiff", "pcm_s16be"), ("a.w64", "pcm_s16le"), ("a.opus", "libopus")],
    ],
)
def test_a_file_that_states_its_length_is_refused_when_cut_off(tmp_path, name, codec):
    path = write_media(tmp_path / name, at_rate(48000), 48000, codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(AudioError, match="cut off"):
        read(path)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.opus", "libopus")])
def test_many_files_joined_end_to_end(tmp_path, capfd, name, codec):
    path = tmp_path / name
    path.write_bytes(b"".join(write_media(path, SAID, RATE, codec).read_bytes() for _ in range(6)))
    assert len(read(path)) == pytest.approx(6 * len(SAID), rel=0.03)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("stated", [0, 32000])
def test_a_wav_file_whose_recorder_crashed_is_read_to_its_end(tmp_path, stated):
    data = bytearray(write_audio(tmp_path / "a.wav", SAID).read_bytes())
    data[4:8], data[40:44] = ((size).to_bytes(4, "little") for size in (stated + 36, stated))
    (tmp_path / "a.wav").write_bytes(data)
    assert_holds_the_speech(read(tmp_path / "a.wav"))


def test_packets_that_were_stamped_in_bursts_get_no_silence_between_them(tmp_path):
    even = write_media(tmp_path / "even.webm", at_rate(48000), 48000, "libopus")
    with av.open(even) as source, av.open(tmp_path / "bursts.webm", "w") as bursts:
        track = bursts.add_stream_from_template(source.streams[0])
        for packet in source.demux():
            if packet.size:
                packet.pts = packet.dts = max(0, packet.pts) // 240 * 240
                packet.stream = track
                bursts.mux(packet)
    assert_holds_the_speech(read(tmp_path / "bursts.webm"))


def test_tags_in_cp949_are_no_obstacle(tmp_path):
    path = write_media(tmp_path / "a.mka", SAID, RATE, "flac")
    clean = np.concatenate(list(read_recording(path)))
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", "녹음".encode("cp949")))
    assert np.array_equal(np.concatenate(list(read_recording(path))), clean)
