import random
from itertools import pairwise

import pytest

from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import learn_units
from kasr_cli.runtime.subtitles import as_srt, as_vtt, cues
from kasr_cli.runtime.transcript import Segment, Transcript, Word, words_of
from kasr_cli.search.interface import TokenSpan
from tests.helpers import random_hangul


def test_both_formats():
    words = [Word("a<b>", 3599.9, 3600.5, 1), Word("&", 3601, 3601.25, 1)]
    segments = [Segment("가 나", 0.1, 2, []), Segment("a<b> &", 3599, 3602, words)]
    transcript = Transcript(3601.5, segments)
    assert as_srt(transcript) == (
        "1\n00:00:00,000 --> 00:00:02,600\n가 나\n\n2\n00:59:59,700 --> 01:00:01,500\na<b> &\n\n"
    )
    assert as_vtt(transcript) == (
        "WEBVTT\n\n00:00:00.000 --> 00:00:02.600\n가 나\n\n"
        "00:59:59.700 --> 01:00:01.500\na&lt;b&gt; &amp;\n\n"
    )
    assert (as_srt(Transcript(1, [])), as_vtt(Transcript(1, []))) == ("", "WEBVTT\n\n")


def test_cues_are_short_and_in_order_and_keep_every_word():
    chance = random.Random(0)
    for _ in range(200):
        words, now = [], 0
        for text in random_hangul(chance, 40).split():
            start = now + chance.choice([0, 0.04, 0.1, 2])
            words.append(Word(text, start, now := start + 0.1 * len(text), 1))
        text = " ".join(word.text for word in words)
        found = list(cues(Transcript(now, [Segment(text, 0, now, words)])))
        assert " ".join(cue.text for cue in found) == text
        assert all(len(cue.text) <= 32 and 0 < cue.end - cue.start < 8 for cue in found)
        assert all(first.end <= second.start for first, second in pairwise(found))


@pytest.mark.parametrize("kind", UnitKind)
def test_any_labels_give_the_words_of_their_text(kind):
    chance = random.Random(0)
    units = learn_units(kind, ["가나 다라 가다", "나 가나 3"], 20)
    for _ in range(300):
        labels = chance.choices([*range(1, len(units)), *[2] * (len(units) // 4)], k=12)
        marks = tuple(TokenSpan(n, n + 1, -0.5) for n in range(12))
        words = list(words_of(units, labels, marks, 10, 0.04))
        assert [word.text for word in words] == units.decode(labels).split()
        assert all(10 <= word.start < word.end <= 10.48 for word in words)
        assert all(word.confidence == 0.607 for word in words)
