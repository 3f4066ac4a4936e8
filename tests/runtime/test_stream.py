import numpy as np
import pytest

from kasr_cli.runtime.stream import Stream
from tests.helpers import RATE, hiss, tone, trimmed_speech
from tests.runtime.toy import WORD_SECONDS, toy_recognizer, words


def finals(samples, chunk_ms=320):
    stream = Stream(toy_recognizer().in_chunks(chunk_ms))
    return [event.text for event in stream.accept(samples) + stream.finish() if event.final]


def voices(seconds):
    """Far away, and without a pause."""
    return np.resize(trimmed_speech(1), round(seconds * RATE)) / 100


@pytest.mark.parametrize("chunk_ms", [160, 320, 640])
@pytest.mark.parametrize("noisy", [False, True])
def test_a_last_sound_is_written_once_wherever_it_falls(chunk_ms, noisy):
    for start in np.arange(0.6, 3.2, 0.03):
        for tail in (0, 0.2, 1):
            seconds = round(start + WORD_SECONDS + tail, 2)
            samples = words(0.2, start, seconds=seconds) + noisy * voices(seconds)
            assert "".join(finals(samples, chunk_ms)) == "가가", (start, tail)


@pytest.mark.parametrize("noisy", [False, True])
def test_a_long_pause_ends_an_utterance_and_a_short_one_does_not(noisy):
    samples = words(0.5, 1.1, 1.7, 4.5, seconds=6) + noisy * voices(6)
    assert finals(samples) == ["가가가", "가"]


@pytest.mark.parametrize(
    "steady",
    [
        np.zeros(60 * RATE),
        hiss(60),
        hiss(60) / 2000,
        np.roll(tone(50, 60), 80) + hiss(60) / 50,
        np.tile(np.pad(tone(1000, 0.2), 4000), 20),
    ],
)
def test_the_model_does_not_run_without_speech(steady):
    recognizer = toy_recognizer().in_chunks(320)
    stream = Stream(recognizer)
    assert stream.accept(steady) == []
    assert recognizer.network.utterances == 0


def test_after_its_end_a_stream_starts_anew():
    stream, samples = Stream(toy_recognizer().in_chunks(320)), words(0.5, seconds=0.9)
    first, second = (stream.accept(samples) + stream.finish() for _ in range(2))
    assert first == second != []
    assert stream.finish() == []
