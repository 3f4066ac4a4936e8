"""Every kind of export, in the real sherpa-onnx."""

import gzip
import json
import re
import shutil
import subprocess
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
import sherpa_onnx

from kasr_cli.audio.features import compute_features
from kasr_cli.lang.arpa import write_lm
from kasr_cli.lang.kinds import TokenKind
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.search.options import SearchOptions
from kasr_cli.stages.lm import estimate_lm, splitter
from kasr_cli.text.written import write_numbers
from tests.helpers import RATE, speech

UTTERANCES = [speech(number) for number in range(6)]
STREAMING = [
    "training.batch_seconds=4",
    "training.epochs=60",
    "model.encoder.causal=true",
    "model.streaming.chunk_ms=160,320",
    "augment.silence=0.5",
]
TRANSDUCER = "model.head={type: transducer, width: 48, predictor: {width: 32, context: 2}}"
WRONG = "가나 다"
KINDS = {"offline": ["--ctc", "--offline"], "ctc": ["--ctc"], "transducer": []}


@pytest.fixture(scope="module")
def models(kasr, small, learn, transducer, tmp_path_factory):
    """Streaming Transducers with a CTC head, so that each gives all three exports."""
    work = tmp_path_factory.mktemp("units")
    mfcc = work / "mfcc.jsonl.gz"
    # These learn only the utterances that are compared, which is quick.
    cuts, fbank = work / "cuts.jsonl", work / "fbank.jsonl"
    cuts.write_bytes(b"".join(gzip.decompress(small.cuts.read_bytes()).splitlines(True)[:6]))
    kasr("features", cuts, fbank)
    kasr("features", cuts, mfcc, "--type=mfcc")
    kasr("lexicon", cuts, work / "syllable", "--units=syllable")
    kasr("lexicon", cuts, work / "bpe", "--units=bpe", "--vocab-size=50")
    return {
        "jamo": transducer,
        "syllable": learn(*STREAMING, TRANSDUCER, cuts=fbank, dev=fbank, lang=work / "syllable"),
        "bpe on mfcc": learn(
            *STREAMING, TRANSDUCER, "features=mfcc", cuts=mfcc, dev=mfcc, lang=work / "bpe"
        ),
    }


def in_sherpa(folder, kind, utterances, rules=("hangul.fst",), **options):
    """(tokens, text) for each utterance. They are decoded together, as one batch."""
    files = {path.stem: str(path) for path in [*folder.glob("*.onnx"), folder / "tokens.txt"]}
    files["rule_fsts"] = ",".join(str(folder / rule) for rule in rules if (folder / rule).exists())
    if kind == "offline":
        recognizer = sherpa_onnx.OfflineRecognizer.from_zipformer_ctc(**files)
    elif kind == "ctc":
        recognizer = sherpa_onnx.OnlineRecognizer.from_zipformer2_ctc(**files)
    else:
        recognizer = sherpa_onnx.OnlineRecognizer.from_transducer(**files, **options)
    streams = [recognizer.create_stream() for _ in utterances]
    for stream, samples in zip(streams, utterances, strict=True):
        stream.accept_waveform(RATE, samples)
    if kind == "offline":
        recognizer.decode_streams(streams)
        return [(stream.result.tokens, stream.result.text) for stream in streams]
    for stream in streams:
        stream.accept_waveform(RATE, np.zeros(round(0.66 * RATE)))
        stream.input_finished()
    while ready := [stream for stream in streams if recognizer.is_ready(stream)]:
        recognizer.decode_streams(ready)
    return [(recognizer.tokens(stream), recognizer.get_result(stream)) for stream in streams]


def in_kasr(folder, kind, utterances):
    recognizer = ModelFolder(folder).load_recognizer(SearchOptions())
    if kind != "offline":
        recognizer = recognizer.in_chunks()
    features = [compute_features(samples, recognizer.features) for samples in utterances]
    symbols = [symbol.replace("▁", " ") for symbol in recognizer.units.symbols]
    best = [results[0] for results in recognizer.recognize(features)]
    return [([symbols[label] for label in result.labels], result.text) for result in best]


@pytest.mark.parametrize("weights", [[], ["--int8"]], ids=["float", "int8"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("units", ["jamo", "syllable", "bpe on mfcc"])
def test_sherpa_gives_kasrs_tokens_and_text(models, exported, units, kind, weights):
    folder = exported(models[units], *KINDS[kind], *weights)
    ours = in_kasr(folder, kind, UTTERANCES)
    # In a batch, int8 rounds each utterance by the range of them all.
    batches = [[samples] for samples in UTTERANCES] if weights else [UTTERANCES]
    theirs = [result for batch in batches for result in in_sherpa(folder, kind, batch)]
    assert all(" " in text for _, text in ours)
    assert [tokens for tokens, _ in theirs] == [tokens for tokens, _ in ours]
    assert [text.strip() for _, text in theirs] == [text for _, text in ours]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("units", ["jamo", "syllable", "bpe on mfcc"])
def test_sherpa_writes_numbers_as_kasr_does(models, exported, units, kind):
    folder = exported(models[units], *KINDS[kind])
    ours = [write_numbers(text) for _, text in in_kasr(folder, kind, UTTERANCES)]
    assert "지금은 7시 20분입니다" in ours
    theirs = in_sherpa(folder, kind, UTTERANCES, rules=("hangul.fst", "written.fst"))
    assert [text.strip() for _, text in theirs] == ours


def test_sherpas_own_beam_search_runs_the_transducer(models, exported):
    folder = exported(models["syllable"])
    theirs = in_sherpa(folder, "transducer", UTTERANCES, decoding_method="modified_beam_search")
    ours = in_kasr(folder, "transducer", UTTERANCES)
    assert sum(a == b for (_, a), (_, b) in zip(theirs, ours, strict=True)) >= 4


def test_the_offline_export_takes_audio_too_short_for_an_output_frame(transducer, exported):
    folder = exported(transducer, *KINDS["offline"])
    assert in_sherpa(folder, "offline", [np.zeros(160)]) == [([], "")]


def code_in_readme(folder, language):
    return re.findall(f"```{language}\n(.*?)```", (folder / "README.md").read_text(), re.S)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("units", ["jamo", "bpe on mfcc"])
def test_the_readmes_python_gives_kasrs_text(models, exported, units, kind, monkeypatch):
    monkeypatch.chdir(folder := exported(models[units], *KINDS[kind]))
    exec(code_in_readme(folder, "python")[0], names := {})
    ours = [text for _, text in in_kasr(folder, kind, UTTERANCES)]
    assert list(map(names["transcribe"], UTTERANCES)) == ours


@pytest.mark.package
@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js")
def test_the_readmes_javascript_gives_kasrs_text(transducer, exported, with_graph, tmp_path):
    subprocess.run(["npm", "install", "--prefix", tmp_path, "sherpa-onnx-node"], check=True)
    (tmp_path / "samples.json").write_text(json.dumps([x.tolist() for x in UTTERANCES]))
    main = 'for (const x of require("./samples.json")) console.log(transcribe(new Float32Array(x)))'
    for kind, options in KINDS.items():
        folder, script = exported(transducer, *options), tmp_path / "main.js"
        script.write_text(code_in_readme(folder, "js")[0] + main)
        lines = subprocess.check_output(["node", script], cwd=folder, text=True).splitlines()
        assert lines == [text for _, text in in_kasr(folder, kind, UTTERANCES)]
    option = option_in_readme(with_graph, "Node.js")
    program = code_in_readme(with_graph, "js")[0].replace("featConfig", f"{option} featConfig")
    script.write_text(program + main)
    changed = subprocess.check_output(["node", script], cwd=with_graph, text=True).splitlines()
    assert len(changed) == len(lines)
    assert not set(changed) & set(lines)


@pytest.mark.parametrize("units", ["jamo", "syllable", "bpe on mfcc"])
def test_sherpa_takes_hotwords_as_the_readme_says(models, exported, units, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(exported(models[units]), tmp_path / "export"))
    program, options, *spelling = code_in_readme(tmp_path / "export", "python")
    program = program.replace("    tokens=", f"{options} max_active_paths=64, tokens=")
    said, *others = [text for _, text in in_kasr(tmp_path / "export", "transducer", UTTERANCES)]
    word = next(word for text in others for word in text.split()[1:] if word not in said)
    names = {"word": word, "unicodedata": unicodedata}
    spelled = eval(spelling[0], names) if spelling else word

    def heard(score):
        (tmp_path / "export/hotwords.txt").write_text(f"{spelled} :{score}\n")
        exec(program, names)
        return names["transcribe"](UTTERANCES[0])

    assert word not in heard(0.1)
    assert word in heard(30)


def test_files_for_sherpa_follow_the_model_and_spare_the_users(kasr, models, tmp_path):
    def files_after(units):
        kasr("export", models[units], tmp_path)
        return {"hangul.fst", "bpe.vocab"} & {path.name for path in tmp_path.iterdir()}

    assert files_after("jamo") == {"hangul.fst"}
    assert files_after("bpe on mfcc") == {"bpe.vocab"}
    assert "bpe units" in (tmp_path / "README.md").read_text()
    (tmp_path / "README.md").write_text("mine")
    assert files_after("syllable") == set()
    assert files_after("jamo") == {"hangul.fst"}
    assert (tmp_path / "README.md").read_text() == "mine"


@pytest.fixture(scope="module")
def with_graph(kasr, transducer, exported, tmp_path_factory):
    """Its language model knows only a wrong text, so that the graph's effect shows."""
    folder = tmp_path_factory.mktemp("lm")
    lm = folder / "lm.npz"
    write_lm(
        replace(estimate_lm([WRONG] * 99, splitter(TokenKind.JAMO, None), 5, 99), credit="BY"), lm
    )
    return exported(transducer, "--ctc", "--lm", lm, "--lm-weight=3", "--length-bonus=0")


def option_in_readme(folder, language):
    return re.search(rf"\| {language} \| `(.*)`", (folder / "README.md").read_text())[1]


def test_sherpa_decodes_with_the_graph_as_the_readme_says(
    kasr, small, transducer, exported, with_graph, tmp_path, monkeypatch
):
    def texts(folder):
        monkeypatch.chdir(folder)
        option = option_in_readme(folder, "Python")
        exec(
            code_in_readme(folder, "python")[0].replace("tokens=", f"{option} tokens="), names := {}
        )
        return list(map(names["transcribe"], UTTERANCES))

    kasr("lm", small.cuts, "--out", tmp_path / "lm.arpa")
    right = exported(transducer, "--ctc", "--lm", tmp_path / "lm.arpa")
    ours = [text for _, text in in_kasr(right, "ctc", UTTERANCES)]
    assert sum(a == b for a, b in zip(texts(right), ours, strict=True)) >= 5
    assert not set(texts(with_graph)) & set(ours)
    assert (with_graph / "README.md").read_text().endswith("## Credit\n\nBY\n")
    assert not (exported(transducer, "--lm", tmp_path / "lm.arpa") / "ctc_graph.fst").exists()
    spaced = (tmp_path / "lm.arpa").read_text("utf-8").replace("▁", "<space>")
    (tmp_path / "espnet.arpa").write_text(spaced, "utf-8")
    foreign = exported(transducer, "--ctc", "--lm", tmp_path / "espnet.arpa")
    assert not (foreign / "ctc_graph.fst").exists()
