import json
import random

import lhotse
import numpy as np
import pytest
from praatio import textgrid
from scipy.special import log_softmax

from kasr_cli.lang.folder import load_units
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import learn_units
from kasr_cli.search.alignment import align, force_align
from tests.helpers import RATE, SMOKE, random_hangul, read_csv, speech, write, write_audio


def spikes(path, units):
    return log_softmax(20 * np.eye(len(units), dtype=np.float32)[path], axis=1)


def test_blanks_are_shared_out_within_a_word_and_long_ones_become_pauses():
    units = learn_units(UnitKind.SYLLABLE, ["가나 다"], 0)
    ga, na, space, da = units.encode("가나 다")
    path = [0] * 5 + [ga, 0, 0, 0, 0, 0, 0, na, space] + [0] * 10 + [da, da, 0]
    found = force_align(spikes(path, units), "가나, 다!", units, 4, 4 * len(path) + 1)
    assert [span[:3] for span in found.units] == [("가", 12, 36), ("나", 36, 60), ("다", 88, 109)]
    assert [span[:3] for span in found.words] == [("가나", 12, 60), ("다", 88, 109)]
    assert found.score == 0
    wrong = force_align(spikes(path, units), "가나 가", units, 4, 4 * len(path))
    assert wrong.score == pytest.approx(-2 * 20 / len(path), abs=0.01)
    assert force_align(spikes(path, units), "가나 힣", units, 4, 4 * len(path)).score == 0
    assert force_align(spikes(path, units), "", units, 4, 108).score == pytest.approx(
        -100 / 27, abs=0.01
    )
    assert force_align(spikes(path[:2], units), "가가", units, 4, 8) is None


@pytest.mark.parametrize("kind", UnitKind)
def test_spans_are_in_order_and_hold_the_best_paths_frames(kind):
    chance, draws = random.Random(0), np.random.default_rng(0)
    texts = [random_hangul(chance, 3) for _ in range(20)]
    units = learn_units(kind, texts, 200)
    for text in texts:
        scores = log_softmax(draws.normal(0, 3, (90, len(units))), axis=1).astype(np.float32)
        found, labels = force_align(scores, text, units, 2, 181), units.encode(text)
        assert [word.symbol for word in found.words] == text.split()
        bounds = [0, *(at for span in found.units for at in span[1:3]), 181]
        assert bounds == sorted(bounds)
        marks = [
            m for m, x in zip(align(scores, labels), labels, strict=True) if units.symbols[x] != "▁"
        ]
        for span, mark in zip(found.units, marks, strict=True):
            assert span.start <= 2 * mark.start < 2 * mark.end <= span.end


def test_a_segments_words_lie_on_its_recordings_clock_in_all_formats(kasr, phones, tmp_path):
    text = (SMOKE / "dev/text").read_text("utf-8").splitlines()[0].split(maxsplit=1)[1]
    folder, seconds = tmp_path / "test", len(speech()) / RATE
    write_audio(folder / "a.wav", np.pad(speech(), 3 * RATE))
    write(folder / "wav.scp", "talk a.wav\n")
    write(folder / "segments", f"../a talk 3 {3 + seconds}\nshort talk 0 0.1\n")
    write(folder / "text", f"../a {text}\nshort -5도 {text}\n")
    kasr("prepare", "kaldi", folder, tmp_path)
    out, others = (
        tmp_path / "out.jsonl",
        ["--ctm", tmp_path / "ctm", "--textgrids", tmp_path / "tg"],
    )
    outcome = kasr("align", phones.model, tmp_path / "cuts_test.jsonl.gz", out, *others)
    assert "No alignment for short" in outcome.err

    cut, short = lhotse.load_manifest(out)
    assert short.supervisions[0].alignment is None
    words, said = (cut.supervisions[0].alignment[tier] for tier in ("word", "phone"))
    assert [word.symbol for word in words] == text.split()
    wanted = [unit for unit in load_units(phones.lang).split(text) if unit != "▁"]
    assert [phone.symbol for phone in said if phone.symbol != "sil"] == wanted
    assert [one.start for one in said] == pytest.approx([3, *(one.end for one in said[:-1])])
    assert said[-1].end == pytest.approx(3 + seconds, abs=0.01)

    lines = [line.split() for line in (tmp_path / "ctm").read_text("utf-8").splitlines()]
    expected = [["talk", "1", f"{w.start:.3f}", f"{w.duration:.3f}", w.symbol] for w in words]
    assert [line[:5] for line in lines] == expected
    (path,) = (tmp_path / "tg").iterdir()
    grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False)
    assert grid.tierNames == ("words", "phones")
    for entry, word in zip(grid.getTier("words").entries, words, strict=True):
        assert tuple(entry) == (pytest.approx(word.start), pytest.approx(word.end), word.symbol)
    worst, best = read_csv(tmp_path / "out.jsonl.scores.csv")
    assert (worst["id"], worst["score"], worst["transcript"]) == ("short", "", f"'-5도 {text}")
    assert float(best["score"]) == cut.alignment_score

    command = ["align", phones.model, tmp_path / "cuts_test.jsonl.gz", out]
    assert "up to date" in kasr(*command).err
    assert "would be lost" in kasr.refuses(*command, *others)
    write(tmp_path / "out.jsonl.scores.csv", "my notes")
    assert "would be lost" in kasr.refuses(*command)
    assert "two outputs" in kasr.refuses(*command, "--ctm", out)


def test_swapped_transcripts_rank_worst(kasr, small, model, exported, tmp_path):
    cuts = [cut.to_dict() for cut in lhotse.load_manifest(small.features)]
    swapped = random.Random(0).sample(cuts, 4)
    texts = [cut["supervisions"][0]["text"] for cut in swapped]
    for cut, text in zip(swapped, texts[1:] + texts[:1], strict=True):
        cut["supervisions"][0]["text"] = text
    given = write(tmp_path / "in.jsonl", "".join(json.dumps(cut) + "\n" for cut in cuts))
    for folder in (model, exported(model)):
        kasr("align", folder, given, tmp_path / "out.jsonl")
        worst = read_csv(tmp_path / "out.jsonl.scores.csv")[:4]
        assert {row["id"] for row in worst} == {cut["id"] for cut in swapped}


def test_each_supervision_of_a_cut_gets_its_own_words(kasr, small, phones, tmp_path):
    cut = lhotse.load_manifest(small.features)[0].to_dict()
    (whole,) = cut["supervisions"]
    first, *rest = whole["text"].split()
    cut["supervisions"] = [
        whole | {"id": "b", "start": 0.5, "text": " ".join(rest)},
        whole | {"text": first},
    ]
    kasr("align", phones.model, write(tmp_path / "in.jsonl", json.dumps(cut)), tmp_path / "o.jsonl")
    later, earlier = (
        one.alignment for one in lhotse.load_manifest(tmp_path / "o.jsonl")[0].supervisions
    )
    assert [[word.symbol for word in one["word"]] for one in (earlier, later)] == [[first], rest]
    assert earlier["phone"][-1].end == pytest.approx(later["phone"][0].start)


def test_models_and_units_that_cannot_align(kasr, small, phones, transducer, exported, tmp_path):
    places = [small.features, tmp_path / "out.jsonl"]
    assert "no CTC head" in kasr.refuses("align", exported(transducer), *places)
    assert "other units" in kasr.refuses("align", phones.model, *places, "--lang", small.lang)
    assert list(tmp_path.iterdir()) == []
