import numpy as np
import pytest
import soxr

from kasr_cli.api import UserError, load
from tests.helpers import RATE, SMOKE, speech

AUDIO = min(SMOKE.glob("dev/audio/*.opus"))


@pytest.fixture
def export(transducer, exported):
    return exported(transducer)


def test_files_and_samples_give_the_commands_text(kasr, export):
    model, samples = load(str(export)), speech()
    assert model.transcribe(AUDIO) == model.transcribe(str(AUDIO)) == model.transcribe(samples)
    wide = soxr.resample(samples, RATE, 48000)
    texts = {
        model.transcribe(AUDIO).text,
        model.transcribe(samples.astype(float)).text,
        model.transcribe((samples * 32767).astype(np.int16)).text,
        model.transcribe(np.stack([wide, wide], axis=1), rate=48000).text,
    }
    assert texts == {kasr("transcribe", export, AUDIO).out.strip()}


def test_two_streams_of_one_model_do_not_disturb_each_other(export):
    model, utterances = load(export, method="beam", beam=2), [speech(0), speech(1)]
    alone = [(s := model.open_stream()).accept(x) + s.finish() for x in utterances]
    streams, together = [model.open_stream(), model.open_stream()], [[], []]
    for at in range(0, 5 * RATE, 1000):
        for stream, samples, events in zip(streams, utterances, together, strict=True):
            events += stream.accept(samples[at : at + 1000])
    assert [events + s.finish() for events, s in zip(together, streams, strict=True)] == alone
    assert alone[0][-1].text != alone[1][-1].text


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (b"\0\0", "not of bytes"),
        (np.zeros(9, np.int32), "not of int32"),
        (np.zeros((2, 9000)), r"\[frames, channels\]"),
        (np.full(9, 3000.0), "32768"),
        (np.full(9, np.nan), "not numbers"),
    ],
)
def test_samples_in_another_form_are_refused(export, samples, message):
    model = load(export)
    for call in (model.transcribe, model.open_stream().accept):
        with pytest.raises(UserError, match=message):
            call(samples)


@pytest.mark.parametrize(
    "options", [{"method": "best"}, {"method": "beam", "beam": 2.5}, {"threads": -2}]
)
def test_wrong_options_are_refused(export, options):
    with pytest.raises(UserError):
        load(export, **options)
