import random
import re

import pytest

from kasr_cli.lang.folder import load_units
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import UNKNOWN_ID
from kasr_cli.utils.errors import UserError
from tests.helpers import lang_of, random_hangul, snapshot, write

chance = random.Random(0)
TEXTS = ["KTX 3시에 타요", "70% 맞아요", "café 3.5", *(random_hangul(chance) for _ in range(50))]


@pytest.fixture(scope="module", params=[kind for kind in UnitKind if kind != "phone"])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lang")
    lang_of([*TEXTS, "ㅋㅋ 웃겨ㅠ", ""], folder, request.param, 600)
    return folder


def test_transcripts_survive_with_their_digits_and_letters(folder):
    units = load_units(folder)
    for text in TEXTS:
        assert units.decode(units.encode(text)) == text


def test_any_ids_give_well_formed_text(folder):
    units, chance = load_units(folder), random.Random(1)
    for _ in range(500):
        text = units.decode(chance.choices(range(len(units)), k=chance.randint(0, 15)))
        assert re.fullmatch("[가-힣0-9A-Za-zé%. ]*", text)
        assert text == " ".join(text.split())


def test_an_unseen_character_is_unknown_but_keeps_its_spelling_for_scoring(folder):
    units = load_units(folder)
    assert UNKNOWN_ID in units.encode("Z")
    assert "Z" in units.split("Z")


def test_the_symbol_tables(folder):
    assert (folder / "tokens.txt").read_text("utf-8").startswith("<blk> 0\n<unk> 1\n")
    words = [line.split()[0] for line in (folder / "words.txt").read_text("utf-8").splitlines()]
    assert words == ["<eps>", "<unk>", *sorted({*" ".join(TEXTS).split(), "웃겨"})]


def test_jamo_write_syllables_that_training_never_saw(tmp_path):
    lang_of(["가"], tmp_path, UnitKind.JAMO)
    units = load_units(tmp_path)
    assert units.decode(units.encode("뷁 아이")) == "뷁 아이"


def test_bpe_joins_syllables_and_keeps_to_its_size(kasr, small, tmp_path):
    kasr("lexicon", small.cuts, tmp_path, "--units", "bpe", "--vocab-size", 150)
    units = load_units(tmp_path)
    assert len(units) == 150
    assert units.split("주세요") == ["▁주세요"]


def test_too_small_a_bpe_size_names_one_that_works(kasr, small, tmp_path):
    command = ["lexicon", small.cuts, tmp_path / "lang", "--units", "bpe", "--vocab-size"]
    needed = re.search(r"--vocab-size (\d+)", kasr.refuses(*command, 10))[1]
    assert not (tmp_path / "lang").exists()
    kasr(*command, needed)


def test_a_second_run_writes_only_if_something_changed(kasr, small, tmp_path):
    write(tmp_path / "lm.arpa", "the user's")
    kasr("lexicon", small.cuts, tmp_path)
    before = snapshot(tmp_path)
    kasr("lexicon", small.cuts, tmp_path)
    assert snapshot(tmp_path) == before
    kasr("lexicon", small.cuts, tmp_path, "--units", "syllable")
    assert load_units(tmp_path).kind is UnitKind.SYLLABLE
    assert (tmp_path / "lm.arpa").read_text() == "the user's"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("lang.yaml", "format: 2\n", "format version 2"),
        ("tokens.txt", "<blk> 0\n<unk> 1\n", "should number"),
    ],
)
def test_a_folder_that_cannot_be_read_whole_is_refused(tmp_path, name, text, message):
    lang_of(["가"], tmp_path, UnitKind.JAMO)
    write(tmp_path / name, text)
    with pytest.raises(UserError, match=message):
        load_units(tmp_path)
