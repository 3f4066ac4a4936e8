"""The HTML report, in a real browser."""

import shutil

import numpy as np
import pytest
import soundfile
from playwright.sync_api import sync_playwright

from tests.helpers import RATE

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), ""
)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="needs Chromium on PATH")]

MARKUP = "</script><img/src=x/onerror=window.ran=1>"
# id, speaker, seconds, reference, hypothesis
ROWS = [
    ("u1", "민수", 1.0, "네", "예"),
    ("u2", "민수", 3.0, "오늘 날씨가 정말 좋네요", "오늘 날시가 전말 조네요"),
    ("u10", MARKUP, 2.0, "KTX 표 주세요", "KTX 표 줘요"),
    ("u4", "지수", 1.5, "고맙습니다", "고맙습니다"),
]


@pytest.fixture(scope="module")
def report(kasr, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (corpus := folder / "corpus").mkdir()
    lines = ["id,audio,speaker,text"]
    for number, (name, speaker, seconds, text, _) in enumerate(ROWS, start=1):
        tone = 0.2 * np.sin(2 * np.pi * 200 * number * np.arange(int(seconds * RATE)) / RATE)
        soundfile.write(corpus / f"{name}.wav", tone, RATE)
        lines.append(f"{name},{name}.wav,{speaker},{text}")
    (corpus / "test.csv").write_text("\n".join(lines), "utf-8")
    kasr("prepare", "custom", corpus, folder / "data")
    (hyp := folder / "hyp.txt").write_text("".join(f"{r[0]} {r[4]}\n" for r in ROWS), "utf-8")
    score = "score", folder / "data/cuts_test.jsonl.gz", hyp, "--html"
    kasr(*score, folder / "report.html")
    kasr(*score, folder / "silent.html", "--no-audio")
    # The page holds the audio itself, and a score needs none.
    (corpus / "u2.wav").unlink()
    assert "lacks the audio of 1 " in kasr(*score, folder / "partial.html").err
    shutil.rmtree(corpus)
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def page(browser, report):
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("request", lambda x: x.url.startswith(("file:", "data:")) or problems.append(x.url))
    page.goto((report / "report.html").as_uri())
    yield page
    assert not problems
    assert page.evaluate("window.ran") is None
    page.close()


def shown(page):
    return [row.get_attribute("data-id") for row in page.locator("article:visible").all()]


def test_sorting(page):
    assert shown(page) == ["u2", "u10", "u1"]
    for order, expected in {
        "Highest CER": ["u1", "u2", "u10"],
        "Shortest": ["u1", "u10", "u2"],
        "Longest": ["u2", "u10", "u1"],
        "Id": ["u1", "u2", "u10"],
        "Most errors": ["u2", "u10", "u1"],
    }.items():
        page.get_by_label("Sort by").select_option(label=order)
        assert shown(page) == expected


def test_filtering(page):
    find = page.get_by_role("searchbox")
    for text, expected in [
        ("정말좋", ["u2"]),
        ("줘요", ["u10"]),
        ("KTX", ["u10"]),
        ("u1", ["u10", "u1"]),
    ]:
        find.fill(text)
        find.press("Enter")
        assert shown(page) == expected
    find.fill("")
    page.get_by_label("Speaker").select_option(label=MARKUP)
    assert shown(page) == ["u10"]
    page.get_by_label("Speaker").select_option(label="지수")
    assert shown(page) == []
    page.get_by_label("without errors").check()
    assert shown(page) == ["u4"]
    assert page.locator("output").inner_text() == "1 shown"


DECODE = """async audio => {
  const bytes = await (await fetch(audio.src)).arrayBuffer();
  const decoded = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(bytes);
  return [...decoded.getChannelData(0)];
}"""


def test_each_utterance_has_its_own_audio(page):
    for number, (name, _, seconds, *_) in enumerate(ROWS, start=1):
        samples = page.locator(f"article[data-id={name}] audio").evaluate(DECODE)
        assert len(samples) / RATE == pytest.approx(seconds, abs=0.03)
        pitch = np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)
        assert pitch == pytest.approx(200 * number, abs=2)


def test_one_plays_at_a_time(page):
    page.locator("h1").click()
    first, second = page.locator("audio").all()[:2]
    first.evaluate("audio => audio.play()")
    second.evaluate("audio => audio.play()")
    page.wait_for_function("document.querySelectorAll('audio')[1].currentTime > 0")
    assert first.evaluate("audio => audio.paused")


@pytest.mark.parametrize(("name", "players"), [("silent", 0), ("partial", 3)])
def test_without_audio(page, report, name, players):
    page.goto((report / f"{name}.html").as_uri())
    assert (page.locator("audio").count(), len(shown(page))) == (players, 3)
