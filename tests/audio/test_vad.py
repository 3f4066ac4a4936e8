import numpy as np
import pytest

from kasr_cli.audio.vad import VAD_HOP, Activity, SpeechDetector
from tests.helpers import RATE, hiss, tone, trimmed_speech


def activity(samples, size=RATE):
    detector = SpeechDetector()
    blocks = np.split(samples.astype("f"), range(size, len(samples), size))
    return np.array([x for block in blocks for x in detector.accept(block)] + detector.finish())


@pytest.mark.parametrize("gain", [1, 0.01])
@pytest.mark.parametrize("snr", [40, 10, 0])
def test_speech_is_found_in_noise_at_any_gain(gain, snr):
    said = trimmed_speech()
    noise = hiss(len(said) / RATE + 6) / 0.05 * said.std() * 10 ** (-snr / 20)
    found = activity(gain * (np.pad(said, 3 * RATE) + noise))
    first, last = np.flatnonzero(found)[[0, -1]] * VAD_HOP / RATE
    assert first == pytest.approx(3, abs=0.15)
    assert last == pytest.approx(3 + len(said) / RATE, abs=0.25)
    assert Activity.SURE in found


@pytest.mark.parametrize("gain", [1, 0.01])
@pytest.mark.parametrize("pause", [0, 2])
def test_one_short_word_is_speech(gain, pause):
    for number in range(20):
        word = gain * trimmed_speech(number)[: round(0.35 * RATE)]
        assert Activity.SURE in activity(np.pad(word, pause * RATE)), number


def test_beeps_knocks_and_chords_are_not():
    decay = np.exp(-np.arange(RATE // 2) / 400)
    sounds = [
        *(np.tile(np.pad(tone(hertz, 0.2), (0, 4000)), 8) for hertz in (440, 1000, 2500)),
        np.tile(decay * (tone(140, 0.5) + 3 * hiss(0.5)), 8),
        np.concatenate(
            [
                sum(tone(root * x, 0.5) / x for x in (1, 1.25, 1.5, 2, 3)) * decay**0.1
                for root in (220, 262, 196, 294) * 4
            ]
        ),
    ]
    for sound in sounds:
        assert Activity.SURE not in activity(sound)


def test_the_blocks_do_not_matter():
    samples = np.pad(trimmed_speech(), 5000)
    assert len(whole := activity(samples, 10**6)) == np.ceil(len(samples) / VAD_HOP)
    assert all(np.array_equal(activity(samples, size), whole) for size in (100, 512, 5120))
