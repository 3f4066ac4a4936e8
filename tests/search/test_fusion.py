import itertools
import random

import numpy as np
import pytest

from kasr_cli.lang.arpa import open_lm
from kasr_cli.lang.kinds import TokenKind, UnitKind
from kasr_cli.lang.units import learn_units
from kasr_cli.search.ctc import CtcBeamSearch
from kasr_cli.search.factory import SearchFactory
from kasr_cli.search.fusion import Fusion, spellings
from kasr_cli.search.hotwords import Hotwords, read_hotwords
from kasr_cli.search.interface import Heads
from kasr_cli.search.lm import load_lm
from kasr_cli.search.options import SearchOptions
from kasr_cli.search.transducer import TransducerBeamSearch
from kasr_cli.stages.lm import splitter
from kasr_cli.text.hangul import decompose
from kasr_cli.utils.errors import UserError
from tests.helpers import write_lm
from tests.search.helpers import ctc_texts, random_log_probs, search_in_pieces

TEXTS = ["두 개 사과", "사과 두 개를", "아이가 나이를", "사과나무 아이"]
UNITS = {kind: learn_units(kind, TEXTS, 30) for kind in UnitKind if kind is not UnitKind.PHONE}


def total(scorer, labels):
    state, gains = scorer.start, []
    for label in labels:
        gain, state = scorer.step(state, label)
        gains.append(gain)
    return sum(gains) + scorer.finish(state)


class Memory:
    """Its gain depends on all of the text."""

    start, max_gain = (), 1.0

    def step(self, text, unit):
        return random.Random(repr((*text, unit))).uniform(-3, 1), (*text, unit)

    def finish(self, text):
        return -0.3 * sum(text)


def fusion():
    return Fusion([(0.7, Memory())], 0.4, ["", "a", "bc"])


def test_a_wide_ctc_beam_adds_the_fusion_to_every_text():
    chance = np.random.default_rng(0)
    for _ in range(40):
        scores = random_log_probs(chance, chance.integers(0, 6), 3)
        found = search_in_pieces(CtcBeamSearch(lambda x: x, 999, fusion()), scores, chance)
        expected = {
            text: score + 0.7 * total(Memory(), text) + 0.4 * sum(text)
            for text, score in ctc_texts(scores).items()
        }
        assert dict(found) == pytest.approx(expected)
        assert found == sorted(found, key=lambda one: -one.score)


def test_the_ceiling_only_spares_work():
    chance, unbounded = np.random.default_rng(0), fusion()
    unbounded.max_gain = 200
    for _ in range(30):
        scores = random_log_probs(chance, 25, 3) * 3
        search_factory = (CtcBeamSearch(lambda x: x, 3, one) for one in (fusion(), unbounded))
        first, second = (search_in_pieces(search, scores, chance) for search in search_factory)
        assert first == second


class Deaf:
    """A Transducer whose frames are its log-probabilities, whatever the text."""

    def project_encoder(self, frames):
        return frames

    def initial_state(self):
        return np.zeros((1, 1))

    def predict(self, labels, states):
        return states, states

    def join(self, frame, predictions):
        return np.tile(frame, (len(predictions), 1))


def test_a_wide_transducer_beam_adds_the_fusion_to_every_text():
    chance = np.random.default_rng(0)
    for _ in range(20):
        scores, expected = random_log_probs(chance, chance.integers(1, 5), 3), {}
        for path in itertools.product(range(3), repeat=len(scores)):
            text = tuple(filter(None, path))
            score = scores[range(len(path)), path].sum() + total(fusion(), text)
            expected[text] = np.logaddexp(expected.get(text, -np.inf), score)
        found = search_in_pieces(TransducerBeamSearch(Deaf(), 1, 999, fusion()), scores, chance)
        assert dict(found) == pytest.approx(expected)


@pytest.mark.parametrize("tokens", TokenKind)
@pytest.mark.parametrize("kind", UNITS)
def test_any_units_sum_to_the_sentences_score(tmp_path, kind, tokens):
    split, units = splitter(tokens, UNITS[UnitKind.BPE]), UNITS[kind]
    write_lm(TEXTS, split, 3, 999, tmp_path / "lm")
    model = open_lm(tmp_path / "lm")
    assert model.kind is tokens
    if (kind, tokens) in [("jamo", "syllable"), ("jamo", "bpe"), ("syllable", "bpe")]:
        with pytest.raises(UserError, match="Use kasr lm"):
            load_lm(tmp_path / "lm", units)
        return
    scorer = load_lm(tmp_path / "lm", units)
    for text in ("사과 두 개", "아이 사과나무 나이를", "개"):
        assert total(scorer, units.encode(text)) == pytest.approx(model.sentence_score(split(text)))
    if tokens is TokenKind.WORD:
        spelled = model.sentence_score(["사과나", "개"]) - 2 * len(decompose("사과나"))
        assert total(scorer, units.encode("사과나 개")) == pytest.approx(spelled)


@pytest.mark.parametrize("space", [["<space>"], []])
def test_another_tools_spaces(tmp_path, space):
    def split(text):
        return [token for one in text for token in (space if one == " " else [one])]

    write_lm(TEXTS, split, 3, 999, lm := tmp_path / "lm")
    units = UNITS[UnitKind.SYLLABLE]
    labels = units.encode("사과 두 개")
    search = SearchFactory(Heads(ctc=np.copy), units, SearchOptions(lm=lm)).with_weights(1, 2)()
    search.advance(99 * (np.eye(len(units))[labels] - 1))
    bonus = 2 * (len(decompose("사과두개")) + 2 * len(space))
    expected = open_lm(lm).sentence_score(split("사과 두 개")) + bonus
    assert search.hypotheses()[0].score == pytest.approx(expected)


@pytest.mark.parametrize("kind", UNITS)
@pytest.mark.parametrize(
    ("text", "paid_for"),
    [
        ("아이", "아이"),
        ("두 아이가 아이", "아이아이"),
        ("나이", ""),  # In jamo it holds 아이, but not at a word's start.
        ("사과나", "사과"),
        ("사과나무를", "사과나무"),
        ("사", ""),
        ("두 두 개를", "두 개"),
        ("두 사과", "사과"),
    ],
)
def test_only_whole_hotwords_are_paid_for(kind, text, paid_for):
    hotwords = Hotwords(["아이", "사과", "사과나무", " 두  개!", ""], UNITS[kind])
    assert total(hotwords, UNITS[kind].encode(text)) == len(decompose(paid_for))
    paid = total(Fusion([(2, hotwords)], 0, spellings(UNITS[kind])), UNITS[kind].encode(text))
    assert paid == 2 * len(decompose(paid_for))


@pytest.mark.parametrize(
    ("text", "paid"),
    [("사과를", 0.5 * 4), ("사과나", 0.5 * 4), ("사과나무", 3 * 8), ("사", 0), ("아이 사자", 2)],
)
def test_a_hotword_is_paid_its_own_score(text, paid):
    units = UNITS[UnitKind.JAMO]
    hotwords = Hotwords(["아이", "사과 :.5", "사과나무\t:3"], units)
    assert total(hotwords, units.encode(text)) == pytest.approx(paid)


def test_a_hotword_file_takes_scores_only_as_sherpa_writes_them(tmp_path):
    def read(line):
        (tmp_path / "words").write_text(f"{line}\r\n")
        return Hotwords(read_hotwords(tmp_path / "words"), UNITS[UnitKind.JAMO]).max_gain

    assert [read(line) for line in ("사과 :2.5", "사과 2 :3 ", "10:30", "사과 2")] == [2.5, 3, 1, 1]
    for line in ("사과:2", "사과 : 2", "사과 2.0", "사과 :-1", "사과 :1.2.3", "사과,배 :2"):
        with pytest.raises(UserError, match="one hotword a line"):
            read(line)
    with pytest.raises(UserError, match="at most 10: 사과"):
        read("사과 :11")


class Bigram:
    """3 seldom follows 1."""

    start, max_gain = 0, 0.0

    def step(self, last, unit):
        return -3.0 * ((last, unit) == (1, 3)), unit

    def finish(self, last):
        return 0


def test_recombining_frees_the_beam_from_a_difference_that_is_past():
    probs = np.eye(5)[[1, 4, 1, 3]] + 1e-9
    probs[0, 1:3], probs[2, 1:3] = (0.55, 0.45), (0.7, 0.3)

    def texts(beam, **options):
        search = CtcBeamSearch(np.log, beam, Fusion([(1, Bigram())], 0, "-abcd"), **options)
        search.advance(probs)
        return [found.labels for found in search.hypotheses()]

    assert texts(99)[0] == (1, 4, 2, 3)
    assert texts(2) == [(1, 4, 1, 3), (2, 4, 1, 3)]
    assert texts(2, recombine=True) == [(1, 4, 2, 3)]
    assert texts(2, recombine=True, margin=0.5) == [(1, 4, 1, 3)]
