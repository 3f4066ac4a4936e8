"""Whisper's weights, from the Hugging Face hub or a folder that `save_pretrained` wrote."""

import json
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError, safe_open

from kasr_cli.audio.whisper import BINS
from kasr_cli.models.config import WHISPER_HEAD_WIDTH, PretrainedConfig
from kasr_cli.models.folder import Weights
from kasr_cli.models.whisper import WhisperEncoder
from kasr_cli.utils.errors import UserError, first_line
from kasr_cli.utils.files import expand_home

_WEIGHTS = "model.safetensors"


class WhisperSize(NamedTuple):
    width: int
    layers: int
    bins: int


def _file_of(source: str, name: str) -> Path:
    if (folder := expand_home(Path(source))).is_dir():
        if not (folder / name).is_file():
            raise UserError(f"{folder} lacks {name}. It should be as save_pretrained writes it.")
        return folder / name

    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, name))
    except Exception as error:  # The hub's, HTTP's and the system's errors share no base class.
        raise UserError(
            f"The Whisper model {source} is no folder, and the Hugging Face hub did not give its "
            f"{name}. {first_line(error)}"
        ) from None


def _weight_files(source: str) -> list[Path]:
    """The one file, or the shards that hold the encoder."""
    try:
        return [_file_of(source, _WEIGHTS)]
    except UserError as no_single_file:
        try:
            index = _file_of(source, f"{_WEIGHTS}.index.json")
        except UserError:
            raise no_single_file from None
    try:
        shards = json.loads(index.read_bytes())["weight_map"]
        names = {Path(shard).name for key, shard in shards.items() if _in_encoder(key)}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{index} is damaged. Restore it.") from None
    return [_file_of(source, name) for name in sorted(names)]


def _in_encoder(key: str) -> str:
    """A weight's name there, if any. A model saved with its output layer has one more level."""
    part, _, name = key.removeprefix("model.").partition(".")
    return name if part == "encoder" else ""


def read_size(source: str) -> WhisperSize:
    path = _file_of(source, "config.json")
    try:
        found = json.loads(path.read_bytes())
        width, layers, heads, bins = (
            int(found[key])
            for key in ("d_model", "encoder_layers", "encoder_attention_heads", "num_mel_bins")
        )
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{source} is no Whisper model, by its config.json.") from None
    if heads * WHISPER_HEAD_WIDTH != width:
        raise UserError(
            f"{source} is {width} wide with {heads} heads. "
            f"kasr takes a Whisper whose heads are {WHISPER_HEAD_WIDTH} wide."
        )
    return WhisperSize(width, layers, bins)


def check_size(config: PretrainedConfig) -> None:
    width, layers, bins = read_size(config.source)
    if bins != BINS:
        raise UserError(
            f"{config.source} has {bins} mel bins, and model.pretrained takes a Whisper with "
            f"{BINS}. It can be distillation.teacher."
        )
    if width != config.width or layers < config.layers:
        raise UserError(
            f"For {config.source}, set model.pretrained.width to {width}, "
            f"and model.pretrained.layers to {layers} or fewer."
        )


def load_whisper(encoder: WhisperEncoder, source: str) -> None:
    wanted = encoder.state_dict().keys()
    weights: Weights = {}
    try:
        for path in _weight_files(source):
            with safe_open(path, "pt") as file:
                names = {key: _in_encoder(key) for key in file.keys()}  # noqa: SIM118
                weights |= {x: file.get_tensor(key) for key, x in names.items() if x in wanted}
        encoder.load_state_dict(weights)
    except (SafetensorError, RuntimeError):
        raise UserError(
            f"The weights of {source} are damaged, or hold no such Whisper encoder."
        ) from None
