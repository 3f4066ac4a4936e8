import os
import subprocess
import sys

import pytest

from tests.helpers import cases, write


def run(*arguments, **environment):
    command = [sys.executable, "-X", "importtime", "-m", "kasr_cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_light_commands_load_neither_torch_nor_lhotse(small, tmp_path):
    for arguments in (
        ["--help"],
        ["train", "--help"],
        ["score", small.cuts, write(tmp_path / "hyp", ""), "--lang", small.lang],
        ["lexicon", small.cuts, tmp_path / "lang"],
        ["info", small.config, "--get", "features"],
    ):
        result = run(*arguments)
        assert result.returncode == 0
        loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
        assert "typer" in loaded
        assert not loaded & {"torch", "lhotse"}


def test_a_mistyped_option_or_command(kasr):
    assert "--units" in kasr.refuses("lexicon", "a.jsonl", "lang", "--unit", "jamo")
    assert "syllable" in kasr.refuses("lexicon", "a.jsonl", "lang", "--units", "silable")
    assert "transcribe" in kasr.refuses("transcibe")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("prepare pansori gone out", "Stage 0"),
        ("prepare pansori . out", "Stage 0"),
        ("prepare ksponspeech gone out", "gone is missing"),
        ("prepare ksponspeech . out", "KsponSpeech_scripts.zip"),
        ("prepare kaldi . out", "wav.scp"),
        ("prepare kaldi . out --side spelling", "ksponspeech corpus only"),
        ("features gone.jsonl.gz out/a.jsonl.gz", "Stage 1"),
        ("features a.jsonl.gz out", ".jsonl.gz"),
        ("features a.jsonl.gz ./a.jsonl.gz", "is an input too"),
        ("augment gone.jsonl.gz out/a.jsonl.gz --white", "Stage 2"),
        ("lexicon gone.jsonl.gz out", "Stage 1"),
        ("train gone.yaml out --train a --dev b --lang c", "gone.yaml: No such file"),
        ("decode gone a.jsonl.gz out/hyp", "Stage 5"),
        ("score gone.jsonl.gz hyp", "Stage 1"),
        ("transcribe gone a.wav", "Stage 5"),
        ("info gone", "gone is missing"),
        ("recipe gone out", "smoke"),
    ],
)
def test_what_is_missing_is_named_and_nothing_is_written(
    kasr, tmp_path, monkeypatch, command, message
):
    monkeypatch.chdir(tmp_path)
    assert message in kasr.refuses(*command.split())
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("encoding", ["utf-8", "cp949", "utf-16"])
@pytest.mark.parametrize(("side", "column"), [("spelling", 1), ("pronunciation", 2)])
def test_normalize_gives_a_line_for_a_line(kasr, encoding, side, column):
    rows = cases("ksponspeech.tsv")
    text = "".join(row[0] + "\r\n" for row in rows).encode(encoding)
    outcome = kasr("normalize", "--corpus", "ksponspeech", "--side", side, stdin=text)
    assert outcome.out == "".join(row[column] + "\n" for row in rows)


def test_normalize_without_a_corpus_and_with_a_bad_line(kasr):
    assert kasr("normalize", stdin="네, 70%!\n\nb/ 끝".encode()).out == "네 70%\n\nb 끝\n"
    assert "line 2" in kasr.refuses("normalize", "--corpus", "ksponspeech", stdin=b"a\n(b\n")


def test_redirected_output_is_utf8_in_any_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "kasr_cli", "normalize", "--read-aloud"]
    assert subprocess.check_output(command, input=b"3", env=environment).decode() == "삼\n"
