import json
import os
import unicodedata
from html.parser import HTMLParser

import pytest

from tests.helpers import SMOKE, cases, read_csv, write


@pytest.fixture
def score(kasr, tmp_path):
    def run(reference, hypothesis, *options, how=kasr):
        files = write(tmp_path / "ref", reference), write(tmp_path / "hyp", hypothesis)
        return how("score", *files, *options)

    return run


def test_json_sums_the_cases_in_any_order(score):
    rows = list(enumerate(cases("scoring.tsv")))
    reference = "".join(f"u{n} {row[0]}\n" for n, row in rows)
    hypothesis = "".join(f"u{n} {row[1]}\n" for n, row in reversed(rows))
    report = json.loads(score(reference, hypothesis, "--json").out)
    assert list(report) == ["cer", "cer_spaces", "wer", "swer", "jer", "cer_spoken"]
    for column, measure in enumerate(list(report.values())[:-1], start=2):
        errors, total = (sum(int(row[column].split("/")[i]) for _, row in rows) for i in (0, 1))
        low, high = measure.pop("interval")
        assert low < measure["rate"] < high
        assert measure == {"rate": 100 * errors / total, "errors": errors, "total": total}


def test_the_table_and_the_file_with_the_unit_error_rate(score, small, tmp_path):
    table = score("a 아이 Z", "a 오이 Y", "--lang", small.lang, "--out", tmp_path / "s.json").out
    assert table.splitlines()[1].split()[:4] == ["CER", "66.67%", "2", "3"]
    # ㅏ ㅣ ▁ z: two letters that the units lack are still told apart.
    assert json.loads((tmp_path / "s.json").read_text())["uer"] == {
        "interval": [50, 50],
        "rate": 50,
        "errors": 2,
        "total": 4,
    }


def test_a_reference_without_units(kasr, score, small):
    assert "--lang" in score("a ㅋㅋ", "a 가", "--lang", small.lang, how=kasr.refuses)


def test_a_manifest_is_a_reference(kasr, small):
    report = json.loads(kasr("score", small.cuts, SMOKE / "dev/text", "--json").out)
    assert report["cer"]["errors"] == 0 < report["cer"]["total"]


def test_a_missing_hypothesis_is_deleted_and_reported(score):
    outcome = score("a 가나\nlost 다라마\n", "a 가나\n", "--json")
    cer = json.loads(outcome.out)["cer"]
    assert (cer["rate"], cer["errors"], cer["total"]) == (60, 3, 5)
    assert "lost" in outcome.err


@pytest.mark.parametrize(
    ("reference", "hypothesis", "message"),
    [
        ("a 가", "a 가\nb 나", "hyp:2: the id b is not in"),
        ("a 가", "a 가\na 나", "hyp:2: the id a is also on line 1"),
        ("a\n", "a 가", "no reference text"),
        ("a 가", "a " + "가" * 10_001, "limit of 10,000"),
        ("a 가", "\0\1\2\3\0", "not text"),
    ],
)
def test_mistakes(kasr, score, reference, hypothesis, message):
    assert message in score(reference, hypothesis, how=kasr.refuses)


def test_details_by_speaker_and_duration_from_a_kaldi_folder(kasr, tmp_path):
    reference = write(tmp_path / "text", "a 내가 간다\nb 내일\nc 네 정말\nd\n")
    write(tmp_path / "utt2spk", "a 민수\nb 민수\nc 영희\nd 철수\n")
    write(tmp_path / "utt2dur", "a 1.5\nb 20\nc 1.99\nd 3\n")
    command = ["score", reference, write(tmp_path / "hyp", "a 네가 간다\nb 네일요\nc 네 정\nd\n")]
    report = json.loads(kasr(*command, "--json", "--details").out)
    assert [(x["name"], x["utterances"], x["cer"]) for x in report["speakers"]] == [
        ("민수", 2, 50),
        ("영희", 1, pytest.approx(100 / 3)),
    ]
    assert [(x["name"], x["wer"]) for x in report["durations"]] == [
        ("under 2 s", 50),
        ("16 s or more", 100),
    ]
    assert report["substitutions"] == [{"said": "내", "heard": "네", "times": 2}]
    assert [report[kind][0]["said"] for kind in ("deletions", "insertions")] == ["말", ""]
    assert "substitutions: 내→네 (2)" in kasr(*command, "--details").out


def test_two_systems_are_compared_in_pairs(score, tmp_path):
    def lines(wrong):
        return "".join(f"u{n} {'가나다마' if n < wrong else '가나다라'}\n" for n in range(40))

    other = ["--against", write(tmp_path / "other", lines(20))]
    against = json.loads(score(lines(0), lines(4), "--json", *other).out)["cer"]["against"]
    assert (against["rate"], against["difference"]) == (12.5, -10)
    assert against["interval"][0] < -10 < against["interval"][1] < 0
    assert against["p"] < 0.01
    assert "-10.00" in score(lines(0), lines(4), *other).out


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_the_page_and_the_csv_put_the_worst_first_and_keep_text_as_text(score, tmp_path):
    markup = '<script>alert("x")</script><img/src=x>'
    references = f"right 네\n=1+1 -5\n{markup} R&D 가나다\n007 1/2\n"
    outputs = ["--html", tmp_path / "a.html", "--csv", tmp_path / "a.csv"]
    score(references, f"right 네\n=1+1 +7\n{markup} 네\n007 1/3\n", *outputs)
    page = Page(tmp_path / "a.html")
    assert not page.tags & {"img", "link"}
    assert (tmp_path / "a.html").read_text("utf-8").count("<script") == 1
    assert not page.attributes & {"src", "href"}
    assert page.text.index(markup) < page.text.index("=1+1") < page.text.index("007")
    rows = read_csv(tmp_path / "a.csv")
    assert [(row["id"], row["reference"], row["character_errors"]) for row in rows] == [
        (markup, "r&d 가나다", "6"),
        ("'=1+1", "'-5", "2"),
        ("'007", "'1/2", "1"),
        ("right", "네", "0"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.csv", 'ID,Text\r\nu1,"네, 3시에"\r\n,\r\n둘,\r\n', "utf-8-sig"),
        ("a.csv", "평가 결과;;\n\n Hypothesis ;메모;Utt ID\n네, ３시에;x;u1\n;;둘\n", "cp949"),
        ("a.csv", "filename,transcript\nu1,네 3시에\n둘,\n", "utf-8"),
        ("a.csv", 'u1,"네, 3시에"\n둘,\n', "utf-8"),
        ("a.txt", unicodedata.normalize("NFD", "id\ttext\r\nu1\t네 3시에\r\n둘\t\r\n"), "utf-16"),
    ],
)
def test_spreadsheets_give_the_result_of_kaldi_text(kasr, tmp_path, name, text, encoding):
    clean, other = (
        write(tmp_path / "clean", "u1 네 3시에\n둘\n"),
        write(tmp_path / "b", "u1 네 4시\n둘 아\n"),
    )
    saved = write(tmp_path / name, text, encoding)
    assert kasr("score", saved, other) == kasr("score", clean, other)
    assert kasr("score", other, saved) == kasr("score", other, clean)


def test_a_line_or_a_file_past_the_limits_is_refused(kasr, score, tmp_path):
    assert "hyp:2: this line is over" in score("a 가", "\na " + "x" * 10**6, how=kasr.refuses)
    os.truncate(tmp_path / "hyp", 3 * 10**9)
    assert "2 GB" in kasr.refuses("score", tmp_path / "ref", tmp_path / "hyp")


@pytest.mark.parametrize(
    "reference",
    [
        "a 불 b/ 꺼 줘 [noise]\nb n/ (문)/(문) 열어",
        "a <unk> 불 꺼 줘 (웃음)\nb {laughing} 문 (()) 열어",
        "x/a.pcm :: 불 꺼+ 줘 l/\nx/b.pcm :: 문 열어",
        "a|불 꺼 줘\nb|문 열어",
        "id\ttext\tspeaker\na\t불 꺼 줘\tspk1\nb\t문 열어\tspk2",
    ],
)
def test_marks_and_other_columns_are_no_errors(score, reference):
    cer = json.loads(score(reference, "a 불 꺼 줘\nb 문 열어", "--json").out)["cer"]
    assert (cer["errors"], cer["total"]) == (0, 6)


def test_the_side_of_a_pair(score):
    for side, said in [("spelling", "3시"), ("pronunciation", "세 시")]:
        report = score("a (3시)/(세 시)", f"a {said}", "--json", "--side", side).out
        assert json.loads(report)["cer"]["errors"] == 0


def test_a_third_column_is_named_on_either_side(kasr, score):
    files = ["a\t불 꺼 줘\tspk1\nb\t문 열어\tspk2", "a 불 꺼 줘\nb 문 열어"]
    assert "ref:1: this line has a third column" in score(*files, how=kasr.refuses)
    assert "hyp:1: this line has a third column" in score(*files[::-1], how=kasr.refuses)


def test_lines_without_ids(kasr, score):
    files = "오늘 날씨가 좋다\n내일 비가 온다\n", "오늘 날씨가 좋네\n내일 비가 온다\n"
    for pair in (files, ["3시에 와\nKTX 타고"] * 2, ["네 좋아\n네 싫어"] * 2, ["turn it off"] * 2):
        assert "--no-ids" in score(*pair, how=kasr.refuses)
    cer = json.loads(score(*files, "--no-ids", "--json").out)["cer"]
    assert (cer["errors"], cer["total"]) == (1, 13)
    blank = json.loads(score("가\n나\n다\n\n", "\n나\n\n", "--no-ids", "--json").out)["cer"]
    assert (blank["errors"], blank["total"]) == (2, 3)
    assert "has 1 lines" in score(files[0], "오늘\n", "--no-ids", how=kasr.refuses)


def test_ids_that_are_words_pass_where_something_shows_that_they_are_ids(score):
    for files in (["첫째\t가\n둘째\t나"] * 2, ["첫째 가\n둘째 나", "둘째 나\n첫째 가"]):
        assert json.loads(score(*files, "--json").out)["cer"]["total"] == 2


@pytest.mark.parametrize(
    ("reference", "hypothesis"),
    [
        ("35,000원입니다.", "삼만 오천 원입니다"),
        ("유월 십 일 세 시", "6월 10일 3시"),
        ("KTX 10%~20% 할인", "케이티엑스 십 퍼센트에서 이십 퍼센트 할인"),
        ("KTX로 5km", "ktx로 오 킬로미터"),
    ],
)
def test_the_other_form_of_a_number_is_right_when_read_aloud(score, reference, hypothesis):
    report = json.loads(score(f"a {reference}\n", f"a {hypothesis}\n", "--json").out)
    assert report["cer"]["errors"] > 0 == report["cer_spoken"]["errors"]


def test_a_wrong_number_is_wrong_when_read_aloud(score):
    spoken = json.loads(score("a 35,000원\n", "a 삼만 사천 원\n", "--json").out)["cer_spoken"]
    assert (spoken["errors"], spoken["total"]) == (1, 5)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("오케이\tOK\n유튜브\tYouTube\t유투브\n", "utf-8"),
        ("# 메모\r\n오케이, ok,\r\n,,\r\n유튜브,YouTube\r\nyoutube,유투브\r\n", "utf-8-sig"),
        ("OK|오케이\n\n유튜브;YouTube;유투브", "cp949"),
    ],
)
def test_equivalents(score, tmp_path, text, encoding):
    (pairs := tmp_path / "pairs.csv").write_bytes(text.encode(encoding))
    references = "a 오케이 유튜브를 봐요\nb OK입니다\nc 오케이\n"
    hypotheses = "a OK 유 투브를 봐요\nb 오케이입니다\nc book\n"
    report = json.loads(score(references, hypotheses, "--json", "--equivalents", pairs).out)
    assert (report["cer"]["errors"], report["cer"]["total"]) == (4, 17)
    assert report["wer"]["errors"] == 1
    assert report["cer_spoken"]["errors"] == 4
    assert "pairs.csv" in report["note"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("오케이 OK\n", ":1: a line has two"), ("\n", "holds no"), ("1,000, 천", "has a comma")],
)
def test_equivalents_that_are_unclear(kasr, score, tmp_path, text, cause):
    (pairs := tmp_path / "pairs.txt").write_text(text, "utf-8")
    assert cause in score("a 네\n", "a 네\n", "--equivalents", pairs, how=kasr.refuses)
