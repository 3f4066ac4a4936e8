import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import torch

from kasr_cli.cli.app import run
from tests.helpers import SMOKE, TINY_CONFIG, write

# The tests' tensors are so small that more threads only wait for each other.
torch.set_num_threads(1)


def pytest_collection_modifyitems(items):
    for item in items:
        if "learn" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Kasr:
    """Runs the command in this process, where torch is loaded already."""

    def attempt(self, *arguments, stdin=b""):
        pipe = io.BytesIO(stdin) if isinstance(stdin, bytes) else stdin
        out, err = io.StringIO(), io.StringIO()
        with (
            redirect_stdout(out),
            redirect_stderr(err),
            patch.object(sys, "stdin", io.TextIOWrapper(pipe)),
            pytest.raises(SystemExit) as end,
        ):
            run([str(argument) for argument in arguments])
        return Outcome(end.value.code, out.getvalue(), err.getvalue())

    def __call__(self, *arguments, **options):
        outcome = self.attempt(*arguments, **options)
        assert outcome.status == 0, outcome.err
        return outcome

    def refuses(self, *arguments, **options):
        """The command's one error message."""
        outcome = self.attempt(*arguments, **options)
        assert outcome.status != 0
        assert outcome.out == ""
        messages = [line for line in outcome.err.splitlines() if line.lower().startswith("error:")]
        assert len(messages) == 1, outcome.err
        assert outcome.err.endswith(messages[0] + "\n")
        return messages[0]


@pytest.fixture(scope="session")
def kasr():
    return Kasr()


@pytest.fixture(scope="session")
def small(kasr, tmp_path_factory):
    """Stages 1, 2 and 4 on the smoke corpus's 40 dev utterances. Tests only read this."""
    work = tmp_path_factory.mktemp("small")
    paths = SimpleNamespace(
        cuts=work / "cuts_dev.jsonl.gz",
        features=work / "fbank.jsonl.gz",
        lang=work / "lang",
        config=write(work / "tiny.yaml", TINY_CONFIG),
    )
    kasr("prepare", "kaldi", SMOKE / "dev", work)
    kasr("features", paths.cuts, paths.features)
    kasr("lexicon", paths.cuts, paths.lang)
    return paths


@pytest.fixture(scope="session")
def train_command(small):
    def command(experiment, *overrides, cuts=small.features, dev=small.features, lang=small.lang):
        data = ["--train", cuts, "--dev", dev, "--lang", lang]
        return ["train", small.config, experiment, *data, *(f"--set={o}" for o in overrides)]

    return command


@pytest.fixture(scope="session")
def learn(kasr, train_command, tmp_path_factory):
    """Gives a model that has learnt the small set well enough to write text."""

    def trained_model(*overrides, **data):
        experiment = tmp_path_factory.mktemp("trained")
        kasr(
            *train_command(
                experiment,
                "model.encoder={width: 64, layers: 2, kernel: 9, dropout: 0, lstm: {width: 32}}",
                "training={epochs: 20, batch_seconds: 12, warmup_steps: 20, schedule: linear}",
                "training.optimizer=muon",
                "training.learning_rate=0.01",
                *overrides,
                **data,
            )
        )
        return experiment / "model"

    return trained_model


@pytest.fixture(scope="session")
def model(learn):
    return learn()


@pytest.fixture(scope="session")
def transducer(learn):
    """It streams."""
    return learn(
        "model.encoder.causal=true",
        "model.streaming.chunk_ms=160,320",
        "model.head={type: transducer, width: 48, predictor: {width: 32, context: 4}}",
        "augment={clean_epochs: 4, silence: 0.6}",
        "training.epochs=30",
    )


@pytest.fixture(scope="session")
def exported(kasr, tmp_path_factory):
    """Gives a model's export with these options, made once."""

    @cache
    def export(model, *options):
        folder = tmp_path_factory.mktemp("export")
        kasr("export", model, folder, *options)
        return folder

    return export


@pytest.fixture(scope="session")
def attention(learn):
    """Its encoder streams, and its decoder cannot."""
    return learn(
        "model.encoder.causal=true",
        "model.streaming.chunk_ms=640",
        "model.head={type: attention, width: 32, layers: 1, expansion: 1, dropout: 0}",
    )


@pytest.fixture(scope="session")
def phones(kasr, small, learn, tmp_path_factory):
    """A lang folder of phones with its language model, a CTC model of them, and its alignments."""
    work = tmp_path_factory.mktemp("phones")
    paths = SimpleNamespace(lang=work / "lang", lm=work / "lm", aligned=work / "aligned.jsonl")
    kasr("lexicon", small.cuts, paths.lang, "--units=phone")
    kasr("lm", small.cuts, "--lang", paths.lang, "--out", paths.lm)
    paths.model = learn(lang=paths.lang)
    kasr("align", paths.model, small.features, paths.aligned)
    return paths
