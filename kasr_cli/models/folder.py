"""The model folder: description, weights and units. Loading one runs no pickled code."""

from pathlib import Path

import safetensors.torch
import torch
import yaml

from kasr_cli.lang.folder import load_units, save_units
from kasr_cli.lang.units import Units
from kasr_cli.models.description import (
    DESCRIPTION,
    WEIGHTS,
    Description,
    TrainingSummary,
    read_description,
)
from kasr_cli.models.model import SpeechModel
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import atomic_file, atomic_folder, write_text

Weights = dict[str, torch.Tensor]


def copy_weights(model: torch.nn.Module) -> Weights:
    return {
        name: value.cpu().clone(memory_format=torch.contiguous_format)
        for name, value in model.state_dict().items()
    }


def save_weights(weights: Weights, path: Path) -> None:
    with atomic_file(path) as draft:
        draft.write_bytes(safetensors.torch.save(weights))


def load_weights(path: Path) -> Weights:
    try:
        return safetensors.torch.load(path.read_bytes())
    except safetensors.SafetensorError:
        raise UserError(f"{path} is damaged or cut off. Restore it.") from None


def save_model(model: SpeechModel, units: Units, trained: TrainingSummary, folder: Path) -> None:
    description = Description(features=model.features, model=model.config, trained=trained)
    with atomic_folder(folder) as draft:
        # Defaults are written out, so that a later change to one leaves this model as it is.
        values = description.model_dump(mode="json")
        write_text(draft / DESCRIPTION, yaml.safe_dump(values, sort_keys=False))
        save_weights(copy_weights(model), draft / WEIGHTS)
        save_units(units, draft)


def load_model(folder: Path) -> tuple[SpeechModel, Units]:
    description = read_description(folder)
    units = load_units(folder)
    model = SpeechModel(description.model, description.features, len(units))
    try:
        model.load_state_dict(load_weights(folder / WEIGHTS))
    except RuntimeError:
        raise UserError(
            f"{folder / WEIGHTS} does not fit the {DESCRIPTION} and the units beside it. "
            "Restore the folder as training wrote it."
        ) from None
    return model.eval(), units
