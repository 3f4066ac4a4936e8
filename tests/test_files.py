import random

import pytest

from kasr_cli.utils.files import decode_text
from tests.helpers import write

# CP949's commoner syllables, which is all that most editors type.
SYLLABLES = bytes(x for a in range(0xB0, 0xC9) for b in range(0xA1, 0xFF) for x in (a, b)).decode(
    "cp949"
)


def is_utf8(data):
    return data.decode(errors="replace").encode() == data


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp949", "utf-16"])
def test_a_file_of_one_short_word_is_read_right(encoding):
    chance = random.Random(0)
    words = [
        "좋아",
        "책",
        *("".join(chance.choices(SYLLABLES, k=chance.randint(1, 3))) for _ in range(300)),
    ]
    for text in (word + chance.choice(["", ".", "?\r\n"]) for word in words):
        data = text.encode(encoding)
        # A few words in CP949 are valid UTF-8 too, and that wins.
        expected = data.decode() if encoding == "cp949" and is_utf8(data) else text
        assert decode_text(data, "") == expected


@pytest.mark.parametrize("text", ["café", "é à ü 네", "30°", "£5", "½", "ß"])
def test_utf8_with_accents_stays_utf8(text):
    assert decode_text(text.encode(), "") == text


def test_spreadsheets_as_lexicons_and_as_a_language_models_text(kasr, small, tmp_path):
    def made(name, table, sentences, encoding="utf-8"):
        lang = tmp_path / name.replace(".", "_")
        kasr("lexicon", small.cuts, lang, "--lexicon", write(tmp_path / name, table, encoding))
        kasr("lm", write(tmp_path / name, sentences, encoding), "--out", lang / "lm")
        return [(lang / file).read_bytes() for file in ("lexicon.txt", "lm")]

    clean = made("a.txt", "NASA\t나사\n", "네 3시에 와\n")
    assert "NASA n a s a\n" in clean[0].decode()
    assert (
        made(
            "b.csv",
            "사전,\r\n발음,단어\r\n나사,NASA\r\n",
            '모음\r\n번호;Text\r\n1;"네, ３시에 와"',
            "cp949",
        )
        == clean
    )
    assert made("c.csv", "NASA,나사\n", "네 3시에 와\n", "utf-16") == clean
    unknown = write(tmp_path / "d.tsv", "id\tspeaker\tlabel\nu1\t민수\t네\n")
    assert "should name the columns" in kasr.refuses("lm", unknown, "--out", tmp_path / "lm")
    assert "should name the columns" in kasr.refuses("score", unknown, unknown)
