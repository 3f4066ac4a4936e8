"""Every kind of export, in the real sherpa-onnx."""

import gzip

import numpy as np
import pytest
import sherpa_onnx

from kasr_cli.audio.features import compute_features
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.search.options import SearchOptions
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


def in_sherpa(folder, kind, utterances, **options):
    """(tokens, text) for each utterance. They are decoded together, as one batch."""
    files = {path.stem: str(path) for path in [*folder.glob("*.onnx"), folder / "tokens.txt"]}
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
    if units != "jamo":
        assert [text.strip() for _, text in theirs] == [text for _, text in ours]


def test_sherpas_own_beam_search_runs_the_transducer(models, exported):
    folder = exported(models["syllable"])
    theirs = in_sherpa(folder, "transducer", UTTERANCES, decoding_method="modified_beam_search")
    ours = in_kasr(folder, "transducer", UTTERANCES)
    assert sum(a == b for (_, a), (_, b) in zip(theirs, ours, strict=True)) >= 4


def test_the_offline_export_takes_audio_too_short_for_an_output_frame(transducer, exported):
    folder = exported(transducer, *KINDS["offline"])
    assert in_sherpa(folder, "offline", [np.zeros(160)]) == [([], "")]
