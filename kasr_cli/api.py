"""kasr from Python. With an export folder, it loads neither torch nor lhotse."""

import os
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path

import numpy as np

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.levels import at_usual_level
from kasr_cli.audio.loading import BLOCK_FRAMES, SAMPLE_RATE, resample_blocks
from kasr_cli.audio.recordings import read_recording
from kasr_cli.console import log
from kasr_cli.errors import UserError
from kasr_cli.lang.folder import TOKENS, load_units
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import Units
from kasr_cli.runtime.export_folder import EXPORT_FILES, is_export, read_export_description
from kasr_cli.runtime.network import Network
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.runtime.samples import as_samples
from kasr_cli.runtime.stream import SILENCE_SECONDS, Event, Stream
from kasr_cli.runtime.transcript import Segment, Transcript, Word
from kasr_cli.search.options import Method, SearchOptions
from kasr_cli.threads import let_idle_threads_sleep

__all__ = ["Event", "Model", "Segment", "Stream", "Transcript", "UserError", "Word", "load"]


class Model:
    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer

    def transcribe(
        self, audio: str | os.PathLike[str] | np.ndarray, rate: int = SAMPLE_RATE
    ) -> Transcript:
        """A file, or samples at `rate`: floats from -1 to 1 or int16, as [frames(, channels)]."""
        if isinstance(audio, str | os.PathLike):
            return self._recognizer.transcribe(read_recording(Path(audio)))
        if not 1000 <= rate <= 1_000_000:
            raise UserError(f"rate is in samples a second, such as 16000, not {rate}.")
        samples = at_usual_level(as_samples(audio))
        blocks = (samples[at : at + BLOCK_FRAMES] for at in range(0, len(samples), BLOCK_FRAMES))
        return self._recognizer.transcribe(resample_blocks(blocks, rate))

    def open_stream(
        self, *, chunk_ms: int | None = None, silence: float = SILENCE_SECONDS
    ) -> Stream:
        """A stream of 16 kHz samples. A pause of `silence` seconds ends an utterance."""
        return Stream(self._recognizer.in_chunks(chunk_ms), silence)


def load(
    folder: str | os.PathLike[str],
    *,
    method: str | None = None,
    beam: int | None = None,
    max_symbols: int | None = None,
    ctc_weight: float | None = None,
    lm: str | os.PathLike[str] | None = None,
    lm_weight: float | None = None,
    length_bonus: float | None = None,
    hotwords: str | os.PathLike[str] | Iterable[str] | None = None,
    hotword_boost: float | None = None,
    graph: str | os.PathLike[str] | None = None,
    threads: int | None = None,
) -> Model:
    """Open a model folder or an export folder. The options are those of `kasr transcribe`.

    `hotwords` is a file, or a list of the phrases themselves.
    """
    if method is not None and method not in list(Method):
        raise UserError(f"There is no method {method}. Choose from {', '.join(Method)}.")
    for name, count in [("beam", beam), ("max_symbols", max_symbols), ("threads", threads)]:
        if count is not None and not (isinstance(count, Integral) and count > 0):
            raise UserError(f"{name} is a whole number from 1 up, not {count!r}.")
    phrases: Path | tuple[str, ...] | None = None
    if hotwords is not None:
        phrases = Path(hotwords) if isinstance(hotwords, str | os.PathLike) else tuple(hotwords)
    options = SearchOptions(
        Method(method) if method else None,
        beam,
        max_symbols,
        ctc_weight,
        lm=Path(lm) if lm else None,
        lm_weight=lm_weight,
        length_bonus=length_bonus,
        hotwords=phrases,
        hotword_boost=hotword_boost,
        graph=Path(graph) if graph else None,
    )
    return Model(load_recognizer(Path(folder), options, threads))


def load_recognizer(folder: Path, options: SearchOptions, threads: int | None = None) -> Recognizer:
    """The commands' way in. Unlike the names above, it may change."""
    network, units = open_network(folder, threads)
    if units.kind is UnitKind.PHONE and not options.graph and not options.is_fused:
        log.warning("This model writes phones. Without --graph, words are spelled as they sound.")
    return Recognizer(network, units, options)


def open_network(folder: Path, threads: int | None) -> tuple[Network, Units]:
    return (_open_export if is_export(folder) else _open)(folder, threads)


def files_of(folder: Path) -> list[Path]:
    """The files that make up a model or an export."""
    from kasr_cli.models.description import MODEL_FILES

    names = EXPORT_FILES if is_export(folder) else MODEL_FILES
    return [folder / name for name in names if (folder / name).exists()]


def feature_kind_of(folder: Path) -> FeatureKind:
    """What a model or an export takes, without loading it."""
    from kasr_cli.models.description import read_description

    return (read_export_description if is_export(folder) else read_description)(folder).features


def _open_export(folder: Path, threads: int | None) -> tuple[Network, Units]:
    from kasr_cli.runtime.onnx_network import OnnxNetwork

    description, units = read_export_description(folder), load_units(folder)
    network = OnnxNetwork(folder, description, threads or 1)
    if network.unit_count != len(units):
        raise UserError(
            f"{folder / TOKENS} does not fit the graphs beside it. "
            "Run kasr export again, with --overwrite."
        )
    return network, units


def _open(folder: Path, threads: int | None) -> tuple[Network, Units]:
    from kasr_cli.models.description import read_description

    # A wrong folder is refused before torch takes its seconds to load.
    read_description(folder)
    let_idle_threads_sleep()

    from kasr_cli.models.backend import load_network

    return load_network(folder, threads)
