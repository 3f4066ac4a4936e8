"""Recognise a manifest with a Whisper model, to score it beside kasr's on the same utterances.

Usage: python local/decode_whisper.py MODEL CUTS HYP, and then: kasr score CUTS HYP

It needs faster-whisper. MODEL is a folder that CTranslate2's converter wrote.
"""

import sys
from pathlib import Path

from faster_whisper import WhisperModel

from kasr_cli.corpora.cuts import as_cut, load_samples
from kasr_cli.corpora.manifest import read_manifest
from kasr_cli.text.tables import write_table


def main(model: Path, cuts: Path, hyp: Path) -> None:
    whisper = WhisperModel(str(model), device="cpu", compute_type="int8", cpu_threads=1)
    texts = []
    for row in read_manifest(cuts):
        segments, _ = whisper.transcribe(
            load_samples(as_cut(row)),
            language="ko",
            beam_size=1,
            temperature=0,
            without_timestamps=True,
        )
        texts.append((row.id, " ".join("".join(segment.text for segment in segments).split())))
    write_table(hyp, texts)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
