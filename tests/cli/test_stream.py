import io
import itertools
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from ctypes.util import find_library

import numpy as np
import pyte
import pytest
import soxr

from kasr_cli.utils.tables import read_table
from tests.helpers import RATE, SMOKE, cer, hiss, speech, tone, write, write_audio

TEXTS = [entry.value for _, entry in sorted(read_table(SMOKE / "dev/text").items())]


class Pipe(io.BytesIO):
    """Each read gives the next of these numbers of bytes."""

    def __init__(self, data, sizes):
        super().__init__(data)
        self.sizes = itertools.cycle(sizes)

    def read1(self, most=-1):
        return super().read1(min(most, next(self.sizes)))


def pcm(samples):
    return (samples * 32768).round().clip(-32768, 32767).astype("<i2").tobytes()


def talk(count=3, pause=2.0):
    """Utterances with a pause after each, and when each is spoken."""
    pieces = [np.pad(speech(number), (0, round(pause * RATE))) for number in range(count)]
    ends = np.cumsum([0, *map(len, pieces)]) / RATE
    return np.concatenate(pieces), list(zip(ends[:-1], ends[1:] - pause, strict=True))


def events(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_silence_ends_each_utterance_and_events_tell_when_it_was_said(kasr, transducer):
    samples, times = talk(6)
    found = events(kasr("stream", transducer, "-", "--json", stdin=pcm(samples)))
    assert {tuple(event) for event in found} == {("text", "final", "start", "end")}
    finals = [event for event in found if event["final"]]
    assert cer(TEXTS[:6], [event["text"] for event in finals]) < 10
    for event, (start, end) in zip(finals, times, strict=True):
        assert start - 0.05 <= event["start"] < start + 0.4
        assert end - 0.6 < event["end"] <= end + 0.05
        partials = [e for e in found if e["start"] == event["start"] and not e["final"]]
        assert len({partial["text"] for partial in partials}) == len(partials) > 2
    plain = kasr("stream", transducer, "-", stdin=pcm(samples)).out
    assert plain.splitlines() == [event["text"] for event in finals]


@pytest.mark.parametrize("method", ["greedy", "beam", "ctc-greedy", "ctc-beam"])
def test_no_event_depends_on_how_the_bytes_are_cut(kasr, transducer, tmp_path, method):
    data = pcm(talk(2, pause=1.3)[0][:-RATE]) + b"\x7f"
    command = ["stream", transducer, "--json", "--method", method]
    (tmp_path / "talk.pcm").write_bytes(data)
    expected = kasr(*command, tmp_path / "talk.pcm").out
    assert expected.count('"final": true') == 2
    drawn = np.random.default_rng(0).integers(1, 3000, size=50).tolist()
    for sizes in ([1, 1, 1, 37], [333], [10241], drawn, [len(data)]):
        assert kasr(*command, "-", stdin=Pipe(data, sizes)).out == expected


def test_later_audio_never_changes_an_earlier_event(kasr, transducer):
    first = speech(0)[: round(1.3 * RATE)]
    runs = [
        kasr("stream", transducer, "-", "--json", stdin=pcm(np.append(first, speech(other))))
        for other in (1, 2)
    ]
    early = [[event for event in events(run) if event["end"] <= 1.28] for run in runs]
    assert early[0] == early[1] != []
    assert events(runs[0]) != events(runs[1])


def test_the_last_syllable_is_written_wherever_in_a_chunk_the_audio_stops(kasr, transducer):
    for number in range(8):
        samples = speech(number)
        samples = samples[: np.flatnonzero(abs(samples) > 0.01)[-1]]
        (text,) = kasr("stream", transducer, "-", stdin=pcm(samples)).out.splitlines()
        assert text[-1] == TEXTS[number][-1]


@pytest.mark.parametrize("chunk_ms", [160, 320])
def test_decode_in_chunks_gives_the_streams_text(kasr, small, transducer, tmp_path, chunk_ms):
    kasr("decode", transducer, small.cuts, tmp_path / "hyp.txt", "--chunk-ms", chunk_ms)
    for name, entry in list(read_table(tmp_path / "hyp.txt").items())[:5]:
        audio = SMOKE / f"dev/audio/{name}.opus"
        assert kasr("stream", transducer, audio, "--chunk-ms", chunk_ms).out == entry.value + "\n"


SILENCES = {
    "nothing": np.zeros(0),
    "one sample": np.zeros(1),
    "zeros": np.zeros(5 * RATE),
    "an offset": np.full(5 * RATE, 0.1),
    "dither": hiss(5) / 2000,
    "hiss": hiss(40),
    "hum": tone(60, 5) + hiss(5) / 50,
    "rumble": np.cumsum(hiss(5)) / 50,
    "a microphone that opens": np.append(np.zeros(RATE), hiss(4) / 50),
}


@pytest.mark.parametrize("name", SILENCES)
def test_silence_gives_no_text(kasr, transducer, name):
    assert kasr("stream", transducer, "-", "--json", stdin=pcm(SILENCES[name])).out == ""


def test_a_file_may_be_long_and_of_any_rate_and_channels(kasr, transducer, tmp_path):
    samples, _ = talk(2, pause=64)
    wide = soxr.resample(samples, RATE, 22050)
    path = write_audio(tmp_path / "긴 말.flac", np.stack([wide, wide], 1), 22050)
    assert cer(TEXTS[:2], kasr("stream", transducer, path).out.splitlines()) < 25


def test_speech_without_a_pause_is_cut_by_30_seconds(kasr, transducer):
    samples = np.concatenate([speech(number) for number in range(30)])
    found = events(kasr("stream", transducer, "-", "--json", "--silence=10", stdin=pcm(samples)))
    finals = [event for event in found if event["final"]]
    assert len(samples) / RATE > 61
    assert finals[-1]["end"] > len(samples) / RATE - 1
    assert all(15 < event["end"] - event["start"] < 30.4 for event in finals[:-1])


def test_what_came_before_the_damage_in_a_file_is_given(kasr, transducer, tmp_path):
    samples = np.concatenate([speech(0), np.zeros(RATE // 2), np.full(2 * RATE, np.nan)])
    path = write_audio(tmp_path / "a.wav", samples, subtype="FLOAT")
    outcome = kasr.attempt("stream", transducer, path)
    assert (outcome.status, outcome.out[:2]) == (1, TEXTS[0][:2])
    assert "not numbers" in outcome.err


def test_a_model_that_needs_the_future_is_refused_with_the_reason(kasr, small, model, attention):
    for command in (["stream", model, "-"], ["decode", model, small.cuts, "h", "--chunk-ms=320"]):
        message = kasr.refuses(*command)
        assert "convolutions see later frames" in message
        assert "only on whole utterances" in message
    assert "decoder needs the whole utterance" in kasr.refuses("stream", attention, "-")
    assert kasr("stream", attention, "-", "--method=ctc-greedy", stdin=pcm(speech())).out.strip()


def test_mistakes(kasr, transducer, tmp_path):
    wav = write_audio(tmp_path / "a.wav", speech())
    for arguments, message in [
        ([], "one source"),
        ([wav, "--mic"], "one source"),
        ([wav, "--mic-device=2"], "for --mic"),
        ([tmp_path / "gone.wav"], "missing"),
        ([write(tmp_path / "text.wav", "no audio")], "not readable"),
        ([wav, "--chunk-ms=100"], "multiple of 40"),
        ([wav, "--silence=nan"], "--silence"),
        (["-"], "is a WAV file"),
    ]:
        assert message in kasr.refuses("stream", transducer, *arguments, stdin=wav.read_bytes())


def test_the_microphone_names_its_missing_package(kasr, transducer, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    assert "pip install sounddevice" in kasr.refuses("stream", transducer, "--mic")


def start(transducer, *options, **streams):
    command = [sys.executable, "-m", "kasr_cli", "stream", transducer, "-", *options]
    return subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, **streams)


@pytest.mark.skipif(
    not (shutil.which("pulseaudio") and find_library("portaudio")),
    reason="needs PulseAudio, its ALSA plugin and PortAudio",
)
def test_the_microphone_hears_what_a_sound_server_plays(transducer, tmp_path):
    socket = tmp_path / "socket"
    environment = os.environ | {
        "HOME": str(tmp_path),
        "XDG_RUNTIME_DIR": str(tmp_path),
        "PULSE_SERVER": f"unix:{socket}",
        "ALSA_CONFIG_PATH": str(write(tmp_path / "alsa.conf", "pcm.default { type pulse }")),
    }
    modules = ["-L", f"module-native-protocol-unix socket={socket}", "-L", "module-null-sink"]
    command = [sys.executable, "-m", "kasr_cli", "stream", transducer, "--mic"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        server = subprocess.Popen(["pulseaudio", "-n", *modules], env=environment)
        stack.callback(server.terminate)
        while not socket.exists() and server.poll() is None:
            time.sleep(0.05)
        listener = subprocess.Popen(command, env=environment, **pipes)
        stack.callback(listener.kill)
        assert any("Listening" in line for line in listener.stderr)
        play = ["pacat", "--raw", "--format=s16le", "--rate=16000", "--channels=1"]
        subprocess.run(play, input=pcm(np.pad(speech(), RATE)), env=environment, check=True)
        listener.send_signal(signal.SIGINT)
        assert cer(TEXTS[:1], [listener.communicate(timeout=30)[0]]) < 30
        assert listener.returncode == 0


def test_text_comes_while_the_pipe_is_open_and_ctrl_c_ends_the_utterance(transducer):
    with start(transducer, "--json", stdout=subprocess.PIPE) as process:
        process.stdin.write(pcm(speech()[: round(1.5 * RATE)]))
        assert json.loads(process.stdout.readline())["final"] is False
        process.send_signal(signal.SIGINT)
        last = json.loads(process.stdout.readlines()[-1])
    assert (last["final"], last["text"][:2], process.returncode) == (True, TEXTS[0][:2], 130)


def test_a_terminal_shows_partial_text_and_is_left_with_only_the_final_lines(kasr, transducer):
    data = pcm(talk(2)[0])
    reader, terminal = pty.openpty()
    # So narrow that a partial text wraps.
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "12", "LINES": "24"}
    with start(transducer, stdout=terminal, env=environment) as process:
        os.close(terminal)
        process.communicate(data)
    written = b""
    with os.fdopen(reader, "rb", 0) as output, suppress(OSError):  # Linux ends a terminal with EIO.
        while piece := output.read(4096):
            written += piece
    screen = pyte.Screen(12, 24)
    pyte.ByteStream(screen).feed(written)
    finals = "".join(kasr("stream", transducer, "-", stdin=data).out.split())
    assert "".join("".join(screen.display).split()) == finals
    assert written.decode().count(finals[0]) > 3
    assert not screen.cursor.hidden
