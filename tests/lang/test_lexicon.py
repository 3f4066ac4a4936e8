import unicodedata

import pytest

from kasr_cli.g2p.notation import PHONES
from kasr_cli.utils.tables import read_table
from tests.helpers import kaldi_folder, snapshot, write

TEXTS = [
    "국물 시계 문고리를 맛있다",
    "사과 3 개 3 년 16명 3.5% 6 월 5 km",
    "TV를 NASA usb hello라고 iPhone",
    "漢字 와 ひらがな도 ㅋㅋ",
]


@pytest.fixture(scope="module")
def cuts(kasr, tmp_path_factory):
    work = tmp_path_factory.mktemp("lexicon")
    kasr(
        "prepare",
        "kaldi",
        kaldi_folder(work / "train", dict(zip("abcd", TEXTS, strict=True))),
        work,
    )
    return work / "cuts_train.jsonl.gz"


def entries(lang):
    lexicon = {}
    for line in (lang / "lexicon.txt").read_text("utf-8").splitlines():
        word, phones = line.split(" ", 1)
        lexicon.setdefault(word, []).append(phones)
    return lexicon


def test_every_word_is_pronounced_or_reported(kasr, cuts, tmp_path):
    outcome = kasr("lexicon", cuts, tmp_path)
    lexicon, left = entries(tmp_path), (tmp_path / "unpronounced.txt").read_text("utf-8").split()
    assert left == ["ひらがな도", "漢字"]
    assert "ひらがな도, 漢字" in outcome.err
    assert sorted([*lexicon, *left]) == list(read_table(tmp_path / "words.txt"))[2:]
    assert {p for said in lexicon.values() for one in said for p in one.split()} <= {*PHONES}
    assert all(len(set(said)) == len(said) for said in lexicon.values())
    assert lexicon["국물"] == ["g u NG m u L"]
    assert lexicon["시계"] == ["s i g ye", "s i g e"]
    assert lexicon["문고리를"][0] == "m u N kk o r i r eu L"
    assert sorted(lexicon["맛있다"]) == ["m a d i T tt a", "m a s i T tt a"]
    assert lexicon["3"] == ["s a M", "s e"]
    assert lexicon["6"] == ["yu K", "yu"]
    assert "k i L r o m i t eo" in lexicon["km"]
    assert lexicon["16명"] == ["yeo L r yeo s eo N m yeo NG"]
    assert lexicon["TV를"] == ["t i b eu i r eu L"]
    assert lexicon["hello라고"] == ["h e L r o r a g o"]
    assert lexicon["iPhone"] == ["a i p o N"]
    assert lexicon["NASA"][0] == "e n e i e s eu e i"
    assert lexicon["NASA"][1].startswith("n ")
    assert "yu e s eu b i" in lexicon["usb"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp949", "utf-16"])
def test_a_users_lexicon_replaces_and_adds(kasr, cuts, tmp_path, encoding):
    text = "<unk> SPN\r\n漢字\t한짜\r\n시계 s i g e\r\n"
    text += "ＮＡＳＡ [나사]|나싸\r\n\r\n카스르 k a s eu\r\n"
    kasr("lexicon", cuts, tmp_path / "lang")
    before = entries(tmp_path / "lang")
    kasr("lexicon", cuts, tmp_path / "lang", "--lexicon", write(tmp_path / "own", text, encoding))
    assert entries(tmp_path / "lang") == before | {
        "漢字": ["h a N jj a"],
        "시계": ["s i g e"],
        "NASA": ["n a s a", "n a ss a"],
        "카스르": ["k a s eu"],
    }
    assert (tmp_path / "lang/unpronounced.txt").read_text("utf-8") == "ひらがな도\n"
    assert "카스르" in read_table(tmp_path / "lang/words.txt")


def test_its_own_lexicon_is_taken_back_unchanged(kasr, cuts, tmp_path):
    kasr("lexicon", cuts, tmp_path / "a")
    text = unicodedata.normalize("NFD", (tmp_path / "a/lexicon.txt").read_text("utf-8"))
    kasr("lexicon", cuts, tmp_path / "b", "--lexicon", write(tmp_path / "own", text))
    assert entries(tmp_path / "b") == entries(tmp_path / "a")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("국 g u K\n시계 S IY\n", "own:2: S is not one of kasr's phones"),
        ("국\n", "own:1: 국 lacks a pronunciation"),
        ("New York\t뉴욕\n", "own:1: in a transcript, New York is not one word"),
        ("", "holds no word"),
    ],
)
def test_a_wrong_lexicon_is_refused(kasr, cuts, tmp_path, text, message):
    own = write(tmp_path / "own", text)
    assert message in kasr.refuses("lexicon", cuts, tmp_path / "lang", "--lexicon", own)
    assert not (tmp_path / "lang").exists()


def test_an_edited_lexicon_is_never_overwritten(kasr, cuts, tmp_path):
    kasr("lexicon", cuts, tmp_path)
    edited = write(tmp_path / "lexicon.txt", "국물 g u K m u L\n")
    before = snapshot(tmp_path)
    assert "would be lost" in kasr.refuses("lexicon", cuts, tmp_path)
    assert "Move yours" in kasr.refuses("lexicon", cuts, tmp_path, "--lexicon", edited)
    assert snapshot(tmp_path) == before
