import itertools

import numpy as np
import pytest

from kasr_cli.g2p.converter import END, beam_search, ensemble
from kasr_cli.utils.seeds import generator

LABELS, LONGEST, WORDS = 4, 4, 30


def probabilities(word, text):
    return generator(int(word), *map(int, text)).dirichlet([0.7] * LABELS)


def decoder(words):
    """Each word and text has next-label probabilities of its own."""
    texts = [(word,) for word in words]

    def decode(rows, cues):
        nonlocal texts
        texts = [(*texts[row], cue) for row, (cue,) in zip(rows, cues, strict=True)]
        return np.array([[probabilities(word, text)] for word, _, *text in texts])

    return decode


def chance_of(word, text):
    steps = enumerate([*text, END])
    return np.prod([probabilities(word, text[:at])[label] for at, label in steps])


def test_a_wide_beam_finds_the_likeliest_text():
    lengths = range(1, LONGEST + 1)
    texts = [list(t) for n in lengths for t in itertools.product(range(1, LABELS), repeat=n)]
    best = [max(texts, key=lambda text: chance_of(word, text)) for word in range(WORDS)]
    assert beam_search(decoder(range(WORDS)), WORDS, 400, LONGEST, margin=np.inf) == best
    assert beam_search(decoder(range(WORDS)), WORDS, 1, LONGEST) != best


def test_a_beam_of_one_is_greedy():
    for word, found in enumerate(beam_search(decoder(range(WORDS)), WORDS, 1, LONGEST)):
        text = [1 + probabilities(word, [])[1:].argmax()]
        while len(text) < LONGEST and (label := probabilities(word, text).argmax()) != END:
            text.append(label)
        assert found == text


@pytest.mark.parametrize("beam", [2, 3, 10])
def test_a_word_gets_the_same_text_alone_as_in_a_batch(beam):
    alone = [beam_search(decoder([word]), 1, beam, LONGEST)[0] for word in range(WORDS)]
    assert beam_search(decoder(range(WORDS)), WORDS, beam, LONGEST) == alone


def test_an_ensemble_averages_probabilities():
    decode = ensemble([lambda _: decoder([1]), lambda _: decoder([2])])(None)
    expected = (probabilities(1, []) + probabilities(2, [])) / 2
    assert decode([0], [[END]])[0, 0] == pytest.approx(expected)
