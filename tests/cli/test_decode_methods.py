import json

import pytest

from kasr_cli.utils.tables import read_table
from tests.helpers import SMOKE, hiss, write_audio

pytestmark = pytest.mark.slow

SEARCHES = [
    ("model", "--method beam"),
    ("model", "--method ctc-beam --beam 2"),
    ("transducer", ""),
    ("transducer", "--method beam --chunk-ms 160"),
    ("transducer", "--method ctc-greedy --chunk-ms 320"),
    ("attention", ""),
    ("attention", "--method greedy"),
    ("attention", "--method beam --beam 3"),
    ("attention", "--method beam --beam 3 --ctc-weight 0"),
    ("attention", "--method ctc-beam --chunk-ms 640"),
]


@pytest.mark.parametrize(("name", "options"), SEARCHES)
def test_every_search_writes_what_the_model_has_learnt(
    kasr, small, request, tmp_path, name, options
):
    hyp = tmp_path / "hyp.txt"
    kasr("decode", request.getfixturevalue(name), small.features, hyp, *options.split())
    assert json.loads(kasr("score", small.cuts, hyp, "--json").out)["cer"]["rate"] < 20


@pytest.mark.parametrize("name", ["model", "transducer", "attention"])
def test_nbest_lists_hold_different_texts_and_begin_with_the_best(
    kasr, small, request, tmp_path, name
):
    hyp, lists = tmp_path / "hyp.txt", tmp_path / "hyp.txt.nbest.jsonl"
    command = ["decode", request.getfixturevalue(name), small.features, hyp]
    kasr(*command, "--method=beam", "--beam=4", "--nbest=3")
    rows = [json.loads(line) for line in lists.read_text("utf-8").splitlines()]
    best = [(key, entry.value) for key, entry in read_table(hyp).items()]
    assert [(row["id"], row["nbest"][0]["text"]) for row in rows] == best
    assert max(len(row["nbest"]) for row in rows) == 3
    for row in rows:
        texts, scores = ([found[key] for found in row["nbest"]] for key in ("text", "score"))
        assert len(set(texts)) == len(texts)
        assert scores == sorted(scores, reverse=True)
    assert "up to date" not in kasr(*command).err
    assert not lists.exists()


@pytest.mark.parametrize("name", ["transducer", "attention"])
@pytest.mark.parametrize("method", ["greedy", "beam"])
def test_transcribe_takes_a_search_and_the_shortest_audio(kasr, request, tmp_path, name, method):
    files = [write_audio(tmp_path / "a.wav", hiss(0.01)), min(SMOKE.glob("dev/audio/*"))]
    out = kasr("transcribe", request.getfixturevalue(name), *files, "--method", method).out
    assert [bool(line) for line in out.splitlines()] == [False, True]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("model", "--method rescore", "attention head"),
        ("model", "--beam 4", "add --method beam"),
        ("model", "--nbest 2", "add --method beam"),
        ("model", "--method beam --nbest 9", "Raise --beam"),
        ("model", "--max-symbols 2", "Transducer"),
        ("transducer", "--method beam --ctc-weight 0.5", "attention model"),
        ("attention", "--ctc-weight nan", "--ctc-weight"),
    ],
)
def test_an_option_of_no_use_is_refused(kasr, small, request, tmp_path, name, options, message):
    command = ["decode", request.getfixturevalue(name), small.features, tmp_path / "hyp.txt"]
    assert message in kasr.refuses(*command, *options.split())


@pytest.mark.parametrize("head", ["transducer", "attention"])
def test_a_head_without_ctc_trains_and_decodes(kasr, small, train_command, tmp_path, head):
    settings = f"model.head={{type: {head}, width: 8, ctc_weight: 0}}"
    smaller = ["model.head.layers=1"] if head == "attention" else []
    kasr(*train_command(tmp_path, settings, "training.epochs=1", *smaller))
    command = ["decode", tmp_path / "model", small.features, tmp_path / "hyp.txt"]
    assert "needs CTC" in kasr.refuses(*command, "--method=ctc-greedy")
    kasr(*command, "--method=beam", "--beam=2")
    assert len(read_table(tmp_path / "hyp.txt")) == 40
    assert "model.head.type was" in kasr.refuses(*train_command(tmp_path))
