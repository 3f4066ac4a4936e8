"""Exported G2P models, and the two that ship with kasr. They run without torch."""

from functools import cache
from pathlib import Path

import numpy as np

from kasr_cli.g2p.converter import Converter, Decoder, Network
from kasr_cli.g2p.description import DECODER, ENCODER, read_description
from kasr_cli.g2p.kinds import Language
from kasr_cli.utils.onnx import open_graph

STUDENTS = Path(__file__).parent / "students"


def exported_network(folder: Path, threads: int = 1) -> Network:
    encoder, decoder = (
        open_graph(folder / name, threads, "kasr g2p export") for name in (ENCODER, DECODER)
    )
    parts = [output.name for output in encoder.get_outputs()]
    # A graph has no input for what its network ignores: an LSTM needs no mask, for one.
    needed = [entry.name for entry in decoder.get_inputs()]

    def read(letters: np.ndarray) -> Decoder:
        state, done = encoder.run(None, {"letters": letters}), 0

        def decode(rows: np.ndarray, decoder_inputs: np.ndarray) -> np.ndarray:
            nonlocal state, done
            given = {name: part[rows] for name, part in zip(parts, state, strict=True)}
            given |= {
                "cues": decoder_inputs,
                "positions": np.arange(done, done := done + decoder_inputs.shape[1]),
            }
            probabilities, *state = decoder.run(None, {name: given[name] for name in needed})
            return probabilities

        return decode

    return read


@cache
def shipped_student(language: Language) -> Converter:
    folder = STUDENTS / language
    return Converter(exported_network(folder), read_description(folder).symbols)
