import numpy as np
import pytest

from kasr_cli.runtime.stream import Stream
from tests.helpers import RATE, hiss, tone
from tests.runtime.toy import beeps, toy_recognizer


def finals(samples, chunk_ms=320):
    stream = Stream(toy_recognizer().in_chunks(chunk_ms))
    return [event.text for event in stream.accept(samples) + stream.finish() if event.final]


def clatter(seconds):
    """Noise that is never steady."""
    return hiss(seconds) * (np.arange(round(seconds * RATE)) % 3200 < 1600) / 10


@pytest.mark.parametrize("chunk_ms", [160, 320, 640])
@pytest.mark.parametrize("noisy", [False, True])
def test_a_last_sound_is_written_once_wherever_it_falls(chunk_ms, noisy):
    for start in np.arange(0.6, 3.2, 0.03):
        for tail in (0, 0.2, 1):
            seconds = round(start + 0.12 + tail, 2)
            samples = beeps(0.2, start, seconds=seconds) + noisy * clatter(seconds)
            assert "".join(finals(samples, chunk_ms)) == "가가", (start, tail)


@pytest.mark.parametrize("noisy", [False, True])
def test_a_long_pause_ends_an_utterance_and_a_short_one_does_not(noisy):
    samples = beeps(0.5, 1.1, 1.7, 4.5, seconds=6) + noisy * clatter(6)
    assert finals(samples) == ["가가가", "가"]


@pytest.mark.parametrize(
    "steady",
    [np.zeros(60 * RATE), hiss(60), hiss(60) / 2000, np.roll(tone(50, 60), 80) + hiss(60) / 50],
)
def test_the_model_does_not_run_on_silence(steady):
    recognizer = toy_recognizer().in_chunks(320)
    stream = Stream(recognizer)
    assert stream.accept(steady) == []
    assert recognizer.network.utterances == 0


def test_after_its_end_a_stream_starts_anew():
    stream, samples = Stream(toy_recognizer().in_chunks(320)), beeps(0.5, seconds=0.9)
    first, second = (stream.accept(samples) + stream.finish() for _ in range(2))
    assert first == second != []
    assert stream.finish() == []
