"""A model folder or an export folder: all that takes a MODEL opens it through this."""

from pathlib import Path

from kasr_cli.lang.folder import TOKENS, load_units
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import Units
from kasr_cli.runtime.export_folder import EXPORT_FILES, is_export, read_export_description
from kasr_cli.runtime.export_search import read_search
from kasr_cli.runtime.network import Network
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.runtime.whisper_folder import WhisperFolder, is_whisper
from kasr_cli.search.options import SearchOptions
from kasr_cli.utils.console import log
from kasr_cli.utils.devices import Device
from kasr_cli.utils.errors import UserError, require_full_install
from kasr_cli.utils.process import let_idle_threads_sleep


class ModelFolder:
    """A torch model or an ONNX export. Only its description is read until a network is loaded."""

    def __init__(self, path: Path, device: Device = Device.AUTO) -> None:
        if is_whisper(path):
            raise UserError(
                f"{path} is a Whisper model, which only transcribe, decode, label and bench take."
            )
        self.path, self._device = path, device
        self._export = read_export_description(path) if is_export(path) else None
        self._search = read_search(path) if self._export else None
        names: tuple[str, ...]
        if self._export and device is Device.CUDA:
            raise UserError(f"{path} is an export, which runs on the CPU. Give the model folder.")
        if self._export:
            self.features = self._export.features
            names = EXPORT_FILES + (self._search.files if self._search else ())
        else:
            from kasr_cli.models.description import MODEL_FILES, read_description

            self.features, names = read_description(path).features, MODEL_FILES
        self.files = [path / name for name in names if (path / name).exists()]

    def load_network(self, threads: int | None = None) -> tuple[Network, Units]:
        """An export runs in onnxruntime, and a model in torch."""
        if not self._export:
            require_full_install(f"The torch model {self.path}")
            let_idle_threads_sleep()

            from kasr_cli.runtime.torch_network import load_network

            return load_network(self.path, threads, self._device)

        from kasr_cli.runtime.onnx_network import OnnxNetwork

        network, units = OnnxNetwork(self.path, self._export, threads or 1), load_units(self.path)
        if network.unit_count != len(units):
            raise UserError(
                f"{self.path / TOKENS} does not fit the graphs beside it. "
                "Run kasr export again, with --overwrite."
            )
        return network, units

    def load_recognizer(
        self, options: SearchOptions, threads: int | None = None, chunk_ms: int | None = None
    ) -> Recognizer:
        """With `chunk_ms`, its encoder runs chunk by chunk, as in a stream."""
        options = (self._search.apply(self.path, options) if self._search else options).settled()
        network, units = self.load_network(threads)
        if units.kind is UnitKind.PHONE and not options.graph and not options.is_fused:
            log.warning(
                "This model writes phones. Without --graph, words are spelled as they sound."
            )
        recognizer = Recognizer(network, units, options)
        return recognizer.in_chunks(chunk_ms) if chunk_ms else recognizer


def open_model(path: Path, device: Device = Device.AUTO) -> ModelFolder | WhisperFolder:
    """For what needs only the text of whole recordings."""
    return (WhisperFolder if is_whisper(path) else ModelFolder)(path, device)
