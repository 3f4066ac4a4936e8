"""Time exports beside a peer on a manifest's utterances: one thread each, in one run.

Usage: python local/benchmark_speed.py PEER CUTS EXPORT[,LM]...

PEER is the folder of a streaming Zipformer for sherpa-onnx, or a Whisper, such as
openai/whisper-tiny. Time runs from samples to text. All take turns on each utterance,
so a drifting machine slows them alike. A language model after a comma replaces an export's own.
"""

import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import sherpa_onnx
from faster_whisper import WhisperModel
from threadpoolctl import threadpool_limits

from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.runtime.benchmark import step_seconds
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.runtime.whisper_folder import WhisperFolder
from kasr_cli.search.options import SearchOptions

CHUNK_MS = 320
CHUNK = SAMPLE_RATE * CHUNK_MS // 1000
TAIL = round(0.66 * SAMPLE_RATE)  # as in sherpa-onnx's own examples


def kasr_text(recognizer: Recognizer, samples: np.ndarray) -> str:
    return recognizer.transcribe([samples], words=False).text


def kasr_seconds(recognizer: Recognizer, samples: np.ndarray) -> list[float]:
    return list(step_seconds(recognizer, [samples]))


def recognizer_of(folder: str, lm: str = "") -> Recognizer:
    return ModelFolder(Path(folder)).load_recognizer(SearchOptions(lm=Path(lm) if lm else None), 1)


def whisper_text(whisper: WhisperModel, samples: np.ndarray) -> str:
    """faster-whisper at its quickest, with none of kasr's guards."""
    segments, _ = whisper.transcribe(
        samples, language="ko", beam_size=1, temperature=0, without_timestamps=True
    )
    return "".join(segment.text for segment in segments)


def zipformer_seconds(peer: sherpa_onnx.OnlineRecognizer, samples: np.ndarray) -> list[float]:
    """As `step_seconds`. The last step has the silence that brings out the last words."""
    stream, seconds = peer.create_stream(), []
    chunks = np.split(samples, range(CHUNK, len(samples), CHUNK))
    chunks[-1] = np.append(chunks[-1], np.zeros(TAIL, np.float32))
    for chunk in chunks:
        began = perf_counter()
        stream.accept_waveform(SAMPLE_RATE, chunk)
        while peer.is_ready(stream):
            peer.decode_stream(stream)
        peer.get_result(stream)
        seconds.append(perf_counter() - began)
    return seconds


def load_zipformer(folder: Path) -> sherpa_onnx.OnlineRecognizer:
    parts = ("tokens", "encoder", "decoder", "joiner")
    files = {part: str(next(folder.glob(f"{part}*"))) for part in parts}
    return sherpa_onnx.OnlineRecognizer.from_transducer(
        **files, model_type="zipformer2", num_threads=1
    )


def main(peer: Path, cuts: Path, *exports: Path) -> None:
    recognizers = {name: recognizer_of(*name.split(",")) for name in map(str, exports)}
    whole, streamed = {}, {}
    if (peer / "tokens.txt").exists():
        streamed["peer"] = partial(zipformer_seconds, load_zipformer(peer))
    else:
        folder = str(WhisperFolder(peer).folder)
        whisper = WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=1)
        whole["peer"] = partial(whisper_text, whisper)
    whole |= {name: partial(kasr_text, recognizer) for name, recognizer in recognizers.items()}
    streamed |= {
        f"{name}, {CHUNK_MS} ms": partial(kasr_seconds, recognizer.in_chunks(CHUNK_MS))
        for name, recognizer in recognizers.items()
        if not recognizer.network.why_no_stream
    }
    threadpool_limits(1)
    rows, seconds, characters = read_manifest(cuts), defaultdict(list), defaultdict[str, int](int)
    for row in rows:
        samples = load_samples(row)
        for name, text_of in whole.items():
            began = perf_counter()
            characters[name] += len(text_of(samples).replace(" ", ""))
            seconds[name].append(perf_counter() - began)
        for name, seconds_of in streamed.items():
            seconds[name] += seconds_of(samples)
    audio = sum(row.duration for row in rows)
    print("| System | RTF | Times faster | Characters a second | Chunk, median and 99th (ms) |")
    print("|---" * 5 + "|")
    for name, times in seconds.items():
        rate = f"{characters[name] / audio:.1f}" if name in whole else ""
        chunk = "" if rate else ", ".join(f"{1000 * s:.1f}" for s in np.percentile(times, [50, 99]))
        ratio = sum(seconds["peer"]) / sum(times)
        print(f"| {name} | {sum(times) / audio:.4f} | {ratio:.1f} | {rate} | {chunk} |")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
