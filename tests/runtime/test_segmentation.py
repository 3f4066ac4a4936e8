import tracemalloc

import numpy as np
import pytest

from kasr_cli.runtime.packing import GAP, WINDOW, pack, unpack
from kasr_cli.runtime.segmentation import PASSAGES, UTTERANCES, Piece, cut_at_pauses
from kasr_cli.runtime.transcript import Word
from tests.helpers import RATE, hiss, trimmed_speech


@pytest.mark.parametrize("limits", [PASSAGES, UTTERANCES])
def test_all_speech_is_in_one_piece_and_no_cut_is_inside_a_sentence(limits):
    random, sentences = np.random.default_rng(0), list(map(trimmed_speech, range(20)))
    for _ in range(4):
        pauses = random.choice([0.4, 0.4, 0.5, 0.4, 0.9, 1.2, 3, 30], size=20)
        parts = [np.pad(x, (round(RATE * p), 0)) for x, p in zip(sentences, pauses, strict=True)]
        samples = np.concatenate(parts)
        samples += hiss(len(samples) / RATE) / 100
        spans = []
        for start, own in cut_at_pauses(np.array_split(samples, 77), limits):
            assert 0 < len(own) <= (limits.longest + 0.1) * RATE
            np.testing.assert_array_equal(own, samples[start : start + len(own)])
            spans.append((start, start + len(own)))
        assert np.all(np.diff(np.ravel(spans)) >= 0)
        for end, sentence in zip(np.cumsum([len(x) for x in parts]), sentences, strict=True):
            assert any(a <= end - len(sentence) and end <= b for a, b in spans)
        assert sum(b - a for a, b in spans) < sum(map(len, sentences)) + 20 * 1.3 * RATE


def test_a_short_recording_stays_whole():
    samples = np.pad(trimmed_speech(0), round(0.8 * RATE))
    ((start, own),) = cut_at_pauses([samples])
    assert (start, len(own)) == (0, len(samples))


def test_a_quiet_passage_beside_a_loud_one_is_found_and_raised():
    loud = np.pad(trimmed_speech(0), (0, 3 * RATE))
    first, second = cut_at_pauses([loud, loud / 200, np.zeros(RATE, "f")])
    assert second.start == pytest.approx(len(loud) - 0.3 * RATE, abs=0.1 * RATE)
    assert abs(second.samples).max() > abs(first.samples).max() / 4


@pytest.mark.parametrize("seconds", [0, 0.01, 5, 20.5, 100])
@pytest.mark.parametrize("gain", [0, 1])
def test_silence_has_no_pieces(seconds, gain):
    assert list(cut_at_pauses([gain * hiss(seconds)])) == []


def test_memory_does_not_grow_with_the_recording():
    sentence, peaks = trimmed_speech(0), []
    for count in (30, 300):
        tracemalloc.start()
        length = sum(len(piece.samples) for piece in cut_at_pauses([sentence] * count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert length == count * len(sentence)
    assert peaks[1] < 1.2 * peaks[0]


def test_packing_keeps_every_piece_and_fills_windows_better_with_a_choice():
    lengths = np.random.default_rng(0).integers(RATE, 15 * RATE, 300)
    pieces = [Piece(at, np.zeros(length, "b")) for at, length in enumerate(lengths)]
    plain, chosen = (list(pack(pieces, choices)) for choices in (1, 24))
    assert [piece.start for packed in plain for piece in packed] == list(range(300))
    assert sorted(piece.start for packed in chosen for piece in packed) == list(range(300))
    assert all(sum(len(x.samples) + GAP for x in one) - GAP <= WINDOW for one in plain + chosen)
    assert len(chosen) < 0.92 * len(plain)


def test_a_word_goes_to_the_piece_in_which_it_ends():
    pieces = [Piece(start * RATE, np.zeros(2 * RATE)) for start in (50, 10, 20)]
    words = [Word("a", 0, 1.8, 1), Word("b", 1.8, 2.27, 1), Word("c", 2.27, 4.9, 1)]
    first, second, third = unpack(pieces, words)
    assert (first.text, second.text, third.text) == ("a b", "", "c")
    assert (first.words[1].end, third.words[0].start, third.words[0].end) == (52, 20, 20.4)
