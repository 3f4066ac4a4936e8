"""Recognise a manifest with a Whisper model, to score it beside kasr's on the same utterances.

Usage: python local/decode_whisper.py MODEL CUTS HYP, and then: kasr score CUTS HYP

It needs faster-whisper. MODEL is a folder that CTranslate2's converter wrote.
"""

import sys
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel

from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.utils.tables import write_table


def load_whisper(folder: Path) -> WhisperModel:
    return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=1)


def whisper_text(whisper: WhisperModel, samples: np.ndarray) -> str:
    segments, _ = whisper.transcribe(
        samples, language="ko", beam_size=1, temperature=0, without_timestamps=True
    )
    return " ".join("".join(segment.text for segment in segments).split())


def main(model: Path, cuts: Path, hyp: Path) -> None:
    whisper, rows = load_whisper(model), read_manifest(cuts)
    write_table(hyp, [(row.id, whisper_text(whisper, load_samples(row))) for row in rows])


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
