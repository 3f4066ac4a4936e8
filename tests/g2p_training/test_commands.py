import json
import re
import shutil
import subprocess

import pytest

from kasr_cli.g2p.kinds import NetworkKind
from kasr_cli.g2p.table import read_table
from kasr_cli.g2p_training.config import G2pConfig
from kasr_cli.g2p_training.task import G2pTask
from kasr_cli.utils.settings import load_settings
from tests.g2p_training.toy import phones, write_corpus
from tests.helpers import ROOT, WITH_KASR, snapshot, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def command(toy):
    def arguments(verb, experiment, *options, train=toy / "toy_train.tsv"):
        tables = ["--train", train, "--dev", toy / "toy_dev.tsv"]
        return ["g2p", verb, toy / "toy.yaml", experiment, *tables, *options]

    return arguments


@pytest.fixture(scope="module")
def teachers(kasr, toy, command):
    for kind in NetworkKind:
        kasr(*command("train", toy / kind, "--as-teacher", kind))
    return [toy / kind / "model" for kind in NetworkKind]


def each(option, folders):
    return [part for folder in folders for part in (option, folder)]


def wer(kasr, toy, *models):
    outcome = kasr("g2p", "score", toy / "toy_test.tsv", *each("--model", models), "--json")
    return json.loads(outcome.out)["wer"]["rate"]


def test_each_kind_learns_and_so_does_their_ensemble(kasr, toy, teachers):
    for kind, folder in zip(NetworkKind, teachers, strict=True):
        assert kasr("info", folder, "--get", "model.type").out == f"{kind}\n"
        assert wer(kasr, toy, folder) <= 15
    assert wer(kasr, toy, *teachers) <= 5


@pytest.mark.parametrize("level", ["token", "sequence"])
def test_a_student_learns_from_its_teachers(kasr, toy, command, teachers, tmp_path, level):
    """The table's last phones are wrong, and the student is told to trust the teachers alone."""
    table = read_table(toy / "toy_train.tsv")
    wrong = write(tmp_path / "t", "".join(f"{w} {phones(w)[:-1]}N\n" for w in table))
    options = ["--unlabeled", toy / "toy_unlabeled.txt", f"--set=distillation.level={level}"]
    options += [*each("--teacher", teachers), "--set=training.epochs=12"]
    options += ["--set=distillation.weight=1"]
    kasr(*command("distill", tmp_path / "exp", *options, train=wrong))
    assert wer(kasr, toy, tmp_path / "exp/model") <= 15
    labelled = {word for file in tmp_path.glob("exp/labels/*.tsv") for word in read_table(file)}
    assert len(labelled - table.keys()) == 150
    assert (labelled >= table.keys()) == (level == "sequence")
    assert not labelled & read_table(toy / "toy_dev.tsv").keys()


@pytest.mark.parametrize("verb", ["train", "distill"])
def test_a_student_starts_from_a_trained_model(kasr, toy, command, teachers, tmp_path, verb):
    """It learns too slowly to get anywhere by itself."""
    options = ["--set=fine_tuning.epochs=1", "--set=training.learning_rate=0.00001"]
    options += each("--teacher", teachers) if verb == "distill" else []
    kasr(*command(verb, tmp_path, *options, "--init", teachers[0]))
    assert kasr("info", tmp_path / "model", "--get", "trained.epochs").out == "1\n"
    assert wer(kasr, toy, tmp_path / "model") <= 15
    assert "--init differs" in kasr.refuses(*command(verb, tmp_path, *options))
    other = command(verb, tmp_path / "other", *options, "--init", teachers[1])
    assert "has model.type lstm, and the config has transformer" in kasr.refuses(*other)


def test_a_batch_of_unlabeled_words_alone(kasr, command, teachers, tmp_path):
    words = write(tmp_path / "words", '"Taxinetic", (exacting) exacto.')
    options = ["--teacher", teachers[0], "--unlabeled", words, "--set=training.epochs=2"]
    kasr(*command("distill", tmp_path, *options))
    (labels,) = tmp_path.glob("labels/*.tsv")
    assert list(read_table(labels)) == ["taxinetic"]


def test_students_share_the_teachers_outputs(kasr, toy, command, teachers, tmp_path, monkeypatch):
    options = ["--teacher", teachers[0], "--labels", tmp_path / "labels", "--set=training.epochs=1"]
    options += ["--unlabeled", toy / "toy_unlabeled.txt", "--set=distillation.dropout=0.3"]
    kasr(*command("distill", tmp_path / "first", *options))
    monkeypatch.setattr("kasr_cli.g2p_training.teachers.ensemble", lambda networks: None)
    kasr(*command("distill", tmp_path / "second", *options))
    first, second = (tmp_path / name / "model/g2p.safetensors" for name in ("first", "second"))
    assert first.read_bytes() == second.read_bytes()
    assert kasr("info", first.parent, "--get", "model.dropout").out == "0.3\n"


def test_spliced_words_are_labelled_without_a_word_list(kasr, toy, command, teachers, tmp_path):
    options = ["--set=distillation.spliced_words=30", "--set=training.epochs=1"]
    kasr(*command("distill", tmp_path, "--teacher", teachers[0], *options))
    (labels,) = map(read_table, tmp_path.glob("labels/*.tsv"))
    assert len(labels.keys() - read_table(toy / "toy_train.tsv").keys()) == 30


def test_a_stopped_run_resumes_to_the_same_weights(kasr, command, teachers, tmp_path, monkeypatch):
    options = [*each("--teacher", teachers), "--set=training.epochs=2", "--set=model.dropout=0.1"]
    options += ["--set=training.checkpoint_minutes=0.0000001"]
    kasr(*command("distill", tmp_path / "whole", *options))
    loss = G2pTask.loss
    with monkeypatch.context() as patch:
        patch.setattr(G2pTask, "loss", lambda *a: exit(143) if a[-1] == 35 else loss(*a))
        assert kasr.attempt(*command("distill", tmp_path / "cut", *options)).status == 143
    assert "Resuming at step 34" in kasr(*command("distill", tmp_path / "cut", *options)).err
    whole, cut = (tmp_path / name / "model/g2p.safetensors" for name in ("whole", "cut"))
    assert whole.read_bytes() == cut.read_bytes()


def test_an_experiment_is_kept(kasr, toy, command, teachers):
    before = snapshot(toy / "lstm/model")
    same = ["--as-teacher=lstm", "--set=model.width=64", "--set=distillation.weight=0.5"]
    assert "up to date" in kasr(*command("train", toy / "lstm", *same)).err
    assert "model.type was lstm" in kasr.refuses(*command("train", toy / "lstm"))
    other = command("distill", toy / "transformer", "--teacher", teachers[1])
    assert "--teacher differs" in kasr.refuses(*other)
    assert snapshot(toy / "lstm/model") == before


def test_convert_with_a_model_and_with_its_export(kasr, teachers, tmp_path):
    mine = write(tmp_path / "notes.txt", "mine")
    kasr("g2p", "export", teachers[1], tmp_path)
    kasr("g2p", "export", teachers[0], tmp_path)
    for folder in (teachers[0], tmp_path):
        text = f"Tax, cité!\n\nzoo {'a' * 65}\n".encode()
        outcome = kasr("g2p", "convert", "--model", folder, stdin=text)
        assert outcome.out == f"T A K S S I T\n\nzoo {'a' * 65}\n"
        assert "no pronunciation: zoo, aaa" in outcome.err
    assert mine.read_text() == "mine"


def test_mistakes_get_one_message(kasr, toy, command, teachers, tmp_path):
    def train_on(text, *options):
        table = write(tmp_path / "table", text)
        return kasr.refuses(*command("train", tmp_path / "exp", *options, train=table))

    assert "Set target to junctures" in train_on("물가\t물까\n")
    assert "Set target to phones" in train_on("a\tA\n", "--set=target=junctures")
    assert "Put a space" in train_on("".join(f"w{n}\tP{n}\n" for n in range(1001)))
    assert "Hold some out" in train_on((toy / "toy_dev.tsv").read_text())
    assert "model.width" in train_on("a\tA\n", "--set=model.widht=8")
    unlabeled = ["--teacher", teachers[0], "--unlabeled", write(tmp_path / "words.gz", "tax")]
    assert "not gzipped" in kasr.refuses(*command("distill", tmp_path / "exp", *unlabeled))
    assert not (tmp_path / "exp").exists()

    korean = ROOT / "kasr_cli/g2p/students/ko"
    assert "other letters" in kasr.refuses(
        "g2p", "convert", *each("--model", [teachers[0], korean])
    )
    assert "Its model is" in kasr.refuses("g2p", "convert", "--model", toy / "lstm")
    assert "--format" in kasr.refuses("g2p", "convert", "--model", teachers[0], "--format=ipa")
    assert "only one" in kasr.refuses("g2p", "convert", "--model", korean, "--rules-only")
    assert "Name another" in kasr.refuses("g2p", "export", teachers[0], teachers[1])
    assert "export already" in kasr.refuses("g2p", "export", korean, tmp_path / "again")
    later = shutil.copytree(teachers[0], tmp_path / "later")
    write(later / "g2p.yaml", (later / "g2p.yaml").read_text().replace("format: 1", "format: 2"))
    assert "format version 2" in kasr.refuses("g2p", "convert", "--model", later)


@pytest.mark.parametrize("path", sorted(ROOT.glob("recipes/g2p/conf/*")), ids=lambda p: p.name)
def test_the_recipes_configs_load(kasr, path):
    width = load_settings(G2pConfig, path).model.width
    assert kasr("info", path, "--get", "model.width").out == f"{width}\n"


def test_a_config_without_teachers_is_one_of_g2p_too(kasr, tmp_path):
    config = write(tmp_path / "small.yaml", "model: {width: 32}")
    assert kasr("info", config, "--get", "fine_tuning.teacher").out == "null\n"


def test_a_student_of_another_size_does_not_start_from_the_teacher(kasr):
    asked = ["info", ROOT / "recipes/g2p/conf/en.yaml", "--get=fine_tuning.teacher"]
    assert kasr(*asked, "--set=model.dropout=0").out == "transformer\n"
    assert kasr(*asked, "--set=model.width=64").out == "null\n"


def run_recipe(script, *options):
    command = [script, *map(str, options)]
    environment = WITH_KASR | {"OMP_NUM_THREADS": "1"}
    return subprocess.run(command, capture_output=True, text=True, cwd="/", env=environment)


def test_the_recipe_from_a_copy(kasr, toy, tmp_path):
    kasr("recipe", "g2p", tmp_path / "my recipe")
    options = ["--corpus", toy, "--language=toy", "--config", toy / "toy.yaml", "--jobs=2"]
    options += ["--set", "fine_tuning={teacher: transformer, epochs: 3}"]
    early = run_recipe(tmp_path / "my recipe/run.sh", *options, "--stage=2")
    assert (early.returncode, early.stderr.count("Stage 1 makes it")) == (1, 1)
    result = run_recipe(tmp_path / "my recipe/run.sh", *options)
    assert result.returncode == 0, result.stderr
    assert result.stdout == (tmp_path / "my recipe/work/toy/scores.md").read_text()
    rows = dict(re.findall(r"\| (\w+) \| \d+ \| ([\d.]+) \| [\d.]+ \|\n", result.stdout))
    students = ["plain", "sequence", "sequence_unlabeled", "token", "token_unlabeled", "export"]
    assert list(rows) == [*NetworkKind, "ensemble", *students]
    assert max(map(float, rows.values())) <= 30
    for name, epochs in {"conv": "8\n", "plain": "3\n", "token": "3\n"}.items():
        model = tmp_path / "my recipe/work/toy" / name / "model"
        assert kasr("info", model, "--get", "trained.epochs").out == epochs


def test_the_recipe_learns_korean_tensing_that_the_rules_miss(kasr, toy, tmp_path):
    """In this table 굽 is always tensed."""
    firsts = "가나다라마바사아자차카타파하거너더러머버서어저처커터퍼허고노도로모보소오조초코토포호"
    rows = [f"{one}굽\t{one}꿉\n{one}국\t{one}국\n" for one in firsts]
    write(tmp_path / "ko_train.tsv", "".join(rows[4:]))
    write(tmp_path / "ko_dev.tsv", "".join(rows[:4]))
    write(tmp_path / "text/a.txt", "내가 쉴 곳이다. 물을 주세요.\n" * 40)
    options = ["--corpus", tmp_path, "--language=ko", "--config", toy / "toy.yaml", "--jobs=2"]
    options += ["--text", tmp_path / "text"]
    result = run_recipe(ROOT / "recipes/g2p/run.sh", *options, "--work", tmp_path, "--stop-stage=3")
    assert result.returncode == 0, result.stderr
    convert = ["g2p", "convert", "--model", tmp_path / "ko_toy/export"]
    assert kasr(*convert, stdin="나굽, 나국".encode()).out == "나꿉 나국\n"
    assert kasr(*convert, stdin="쉴 국, 물을 국".encode()).out == "쉴 꾹 무를 국\n"

    # Without the text, the teachers alone say which words tense the next.
    options = ["--train", tmp_path / "ko_train.tsv", "--dev", tmp_path / "ko_dev.tsv"]
    options += ["--unlabeled", tmp_path / "text/a.txt", "--set=target=junctures"]
    options += ["--teacher", tmp_path / "ko_toy/conv/model", "--set=training.epochs=20"]
    for level in ("token", "sequence"):
        student = [toy / "toy.yaml", tmp_path / level, f"--set=distillation.level={level}"]
        kasr("g2p", "distill", *student, *options)
        convert = ["g2p", "convert", "--model", tmp_path / level / "model"]
        assert kasr(*convert, stdin="쉴 국, 물을 국".encode()).out == "쉴 꾹 무를 국\n"
