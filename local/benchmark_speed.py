"""Time exports beside Whisper on a manifest's utterances: one thread each, in one run.

Usage: python local/benchmark_speed.py WHISPER CUTS EXPORT[,ARPA]...

It needs faster-whisper, and WHISPER is a folder that CTranslate2's converter wrote. Time runs from
samples to text. All take turns on each utterance, so a drifting machine slows them alike. An export
with a comma and a language model after it runs beam search with that model.
"""

import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from decode_whisper import load_whisper, whisper_text
from threadpoolctl import threadpool_limits

from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.runtime.benchmark import step_seconds
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.search.options import SearchOptions

CHUNK_MS = 320


def kasr_text(recognizer: Recognizer, samples: np.ndarray) -> str:
    return recognizer.transcribe([samples], words=False).text


def recognizer_of(folder: str, lm: str = "") -> Recognizer:
    return ModelFolder(Path(folder)).load_recognizer(SearchOptions(lm=Path(lm) if lm else None), 1)


def main(whisper: Path, cuts: Path, *exports: Path) -> None:
    recognizers = {name: recognizer_of(*name.split(",")) for name in map(str, exports)}
    whole = {"whisper": partial(whisper_text, load_whisper(whisper))}
    whole |= {name: partial(kasr_text, recognizer) for name, recognizer in recognizers.items()}
    streamed = {
        f"{name}, {CHUNK_MS} ms": recognizer.in_chunks(CHUNK_MS)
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
        for name, recognizer in streamed.items():
            seconds[name] += step_seconds(recognizer, [samples])
    audio = sum(row.duration for row in rows)
    print("| System | RTF | Times faster | Characters a second | Chunk, median and 99th (ms) |")
    print("|---" * 5 + "|")
    for name, times in seconds.items():
        rate = f"{characters[name] / audio:.1f}" if name in whole else ""
        chunk = "" if rate else ", ".join(f"{1000 * s:.1f}" for s in np.percentile(times, [50, 99]))
        ratio = sum(seconds["whisper"]) / sum(times)
        print(f"| {name} | {sum(times) / audio:.4f} | {ratio:.1f} | {rate} | {chunk} |")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
