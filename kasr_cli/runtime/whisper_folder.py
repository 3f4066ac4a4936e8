"""OpenAI's Whisper as a MODEL: by its name on the Hugging Face hub, or as a folder."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kasr_cli.search.options import SearchOptions
from kasr_cli.utils.console import log
from kasr_cli.utils.devices import Device
from kasr_cli.utils.errors import UserError, first_line, require_full_install
from kasr_cli.utils.files import atomic_folder
from kasr_cli.utils.outputs import lock
from kasr_cli.utils.stamps import digest, file_version

if TYPE_CHECKING:
    from kasr_cli.runtime.whisper_recognizer import WhisperRecognizer

_NAME = re.compile(r"[\w-][\w.-]*/[\w.-]*whisper[\w.-]*", re.IGNORECASE | re.ASCII)
_CONFIG, _CONVERTED = "config.json", "model.bin"
# Not the same weights again for other libraries, or in float32.
_NEEDED = ["*.json", "merges.txt", "vocabulary.txt", "model.safetensors", "model-*.safetensors"]
_USUAL_FILES = (_CONFIG, "preprocessor_config.json", "tokenizer.json", "model.safetensors")


def is_whisper(path: Path) -> bool:
    """A mistyped path in a folder that exists is never sent to the hub as a name."""
    if path.exists():
        return (path / _CONFIG).is_file() and not any(path.glob("*.yaml"))
    return bool(_NAME.fullmatch(path.as_posix())) and not path.parent.exists()


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    patterns = [*_NEEDED, _CONVERTED]
    with suppress(OSError, ValueError):
        cached = Path(snapshot_download(name, allow_patterns=patterns, local_files_only=True))
        # Training fetches only a part, and a download may have been cut short.
        if all((cached / file).exists() for file in _USUAL_FILES):
            return cached
    try:
        return Path(snapshot_download(name, allow_patterns=patterns))
    except Exception as error:  # The hub's, HTTP's and the system's errors share no base class.
        raise UserError(
            f"{name} is no folder, and the Hugging Face hub did not give it. {first_line(error)}"
        ) from None


def _converted(source: Path, name: Path) -> Path:
    """In CTranslate2's format and int8. It is made once, in the user's cache."""
    if (source / _CONVERTED).is_file():
        return source
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kasr/whisper"
    key = digest(map(file_version, sorted(source.resolve().iterdir())))
    with lock(folder := cache / f"{name.resolve().name}-{key[:12]}"):
        if not folder.is_dir():
            log.info("Converting %s to int8, once, into %s", name, folder)
            with atomic_folder(folder) as draft:
                _convert(source, draft, name)
    return folder


def _convert(source: Path, out: Path, name: Path) -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers import WhisperProcessor

    try:
        processor = WhisperProcessor.from_pretrained(source)
        TransformersConverter(str(source)).convert(str(out), quantization="int8", force=True)
        processor.tokenizer.backend_tokenizer.save(str(out / "tokenizer.json"))
        processor.feature_extractor.save_pretrained(out)
    except Exception as error:  # Those libraries' errors share no base class either.
        raise UserError(
            f"{name} is no whole Whisper model, with its tokenizer and its weights as "
            f"safetensors. {first_line(error)}"
        ) from None


class WhisperFolder:
    """As `ModelFolder`. It downloads and converts the model at once."""

    def __init__(self, path: Path, device: Device = Device.AUTO) -> None:
        require_full_install(f"The Whisper model {path}")
        self.path, self._device = path, device
        self.folder = _converted(path if path.exists() else _download(path.as_posix()), path)
        self.files = sorted(file for file in self.folder.iterdir() if file.is_file())

    def load_recognizer(
        self, options: SearchOptions, threads: int | None = None, chunk_ms: int | None = None
    ) -> "WhisperRecognizer":
        if options.settled() != SearchOptions(beam=options.beam):
            raise UserError("Of the search's options, Whisper takes only --beam.")

        from kasr_cli.runtime.whisper_recognizer import WhisperRecognizer

        recognizer = WhisperRecognizer(self.folder, options.beam or 1, threads, self._device)
        return recognizer.in_chunks(chunk_ms) if chunk_ms else recognizer
