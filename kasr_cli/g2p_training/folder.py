"""A G2P model's folder, and the model as a network that the searches can run."""

from pathlib import Path

import numpy as np
import torch

from kasr_cli.g2p.converter import Decoder, Network
from kasr_cli.g2p.description import (
    DESCRIPTION,
    WEIGHTS,
    Description,
    Summary,
    read_description,
    write_description,
)
from kasr_cli.g2p_training.model import G2pModel
from kasr_cli.models.device import autocast
from kasr_cli.models.folder import copy_weights, load_weights, save_weights
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import atomic_folder


def save_model(model: G2pModel, trained: Summary, folder: Path) -> None:
    description = Description(model=model.config, trained=trained, symbols=model.symbols)
    with atomic_folder(folder) as draft:
        write_description(description, draft)
        save_weights(copy_weights(model), draft / WEIGHTS)


def load_model(folder: Path) -> G2pModel:
    description = read_description(folder)
    model = G2pModel(description.model, description.symbols)
    try:
        model.load_state_dict(load_weights(folder / WEIGHTS))
    except RuntimeError:
        raise UserError(
            f"{folder / WEIGHTS} does not fit the {DESCRIPTION} beside it. "
            "Restore the folder as training wrote it."
        ) from None
    return model.eval()


def as_network(model: G2pModel, dtype: torch.dtype = torch.float32) -> Network:
    device = next(model.parameters()).device

    @torch.inference_mode()
    def read(letters: np.ndarray) -> Decoder:
        with autocast(dtype, device):
            state, done = model.eval().encode(torch.as_tensor(letters, device=device)), 0

        @torch.inference_mode()
        def decode(rows: np.ndarray, decoder_inputs: np.ndarray) -> np.ndarray:
            nonlocal state, done
            kept = torch.as_tensor(rows, device=device)
            positions = torch.arange(done, done := done + decoder_inputs.shape[1], device=device)
            with autocast(dtype, device):
                scores, state = model.decode(
                    torch.as_tensor(decoder_inputs, device=device),
                    positions,
                    tuple(part.index_select(0, kept) for part in state),
                )
            return scores.softmax(dim=2).cpu().numpy()

        return decode

    return read
