import tracemalloc

import numpy as np
import pytest

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.runtime.segmentation import cut_at_pauses
from tests.helpers import RATE, hiss, speech

FBANK = FeatureKind.FBANK


def trimmed(number):
    samples = speech(number)
    return samples[slice(*np.flatnonzero(abs(samples) > 0.01)[[0, -1]])]


def test_every_frame_of_speech_is_in_one_piece_and_no_cut_is_inside_a_sentence():
    random, sentences = np.random.default_rng(0), [trimmed(number) for number in range(20)]
    for _ in range(8):
        pauses = random.choice([0.4, 0.4, 0.5, 0.4, 0.9, 1.2, 3, 30], size=20)
        parts = [np.pad(x, (round(RATE * p), 0)) for x, p in zip(sentences, pauses, strict=True)]
        samples = np.concatenate(parts)
        samples += hiss(len(samples) / RATE) / 100
        whole, blocks = compute_features(samples, FBANK), np.array_split(samples, 77)
        spans = []
        for start, features in cut_at_pauses(blocks, FBANK):
            assert 0 < len(features) <= 2000
            np.testing.assert_allclose(features, whole[start : start + len(features)], atol=1e-3)
            spans.append((start, start + len(features)))
        assert np.all(np.diff(np.ravel(spans)) >= 0)
        for end, sentence in zip(np.cumsum([len(x) for x in parts]), sentences, strict=True):
            assert any(a <= (end - len(sentence)) / 160 and end / 160 - 1 <= b for a, b in spans)
        assert sum(b - a for a, b in spans) / 100 < sum(map(len, sentences)) / RATE + 20 * 1.3


def test_a_short_recording_stays_whole():
    samples = np.pad(trimmed(0), round(0.8 * RATE))
    ((start, features),) = cut_at_pauses([samples], FBANK)
    assert (start, len(features)) == (0, len(compute_features(samples, FBANK)))


@pytest.mark.parametrize("seconds", [0, 0.01, 5, 20.5, 100])
@pytest.mark.parametrize("gain", [0, 1])
def test_silence_has_no_pieces(seconds, gain):
    assert list(cut_at_pauses([gain * hiss(seconds)], FBANK)) == []


def test_memory_does_not_grow_with_the_recording():
    sentence, peaks = trimmed(0), []
    for count in (30, 300):
        tracemalloc.start()
        frames = sum(len(piece.features) for piece in cut_at_pauses([sentence] * count, FBANK))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert frames == round(count * len(sentence) / 160)
    assert peaks[1] < 1.2 * peaks[0]
