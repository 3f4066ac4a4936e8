"""A torch model behind the searches' interface."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from kasr_cli.models.device import choose_device
from kasr_cli.models.folder import load_model
from kasr_cli.models.model import SpeechModel
from kasr_cli.runtime.recognizer import Recognizer


class TorchNetwork:
    def __init__(self, model: SpeechModel) -> None:
        self._model = model

    @torch.no_grad()
    def log_probs(self, batch: Sequence[np.ndarray]) -> list[np.ndarray]:
        model = self._model.eval()
        device = next(model.parameters()).device
        # A convolution needs one output frame at least, even if it is all padding.
        filler = torch.zeros(model.subsampling, model.features.size)
        features = pad_sequence([*map(torch.from_numpy, batch), filler], batch_first=True)[:-1]
        lengths = torch.tensor([len(utterance) for utterance in batch])
        encoded, _ = model.encode(features.to(device), lengths.to(device))
        scores = model.head(encoded.frames).cpu().numpy()
        return [x[:length] for x, length in zip(scores, encoded.lengths.tolist(), strict=True)]


def load_recognizer(folder: Path) -> Recognizer:
    model, units = load_model(folder)
    return Recognizer(TorchNetwork(model.to(choose_device())), units, model.features)
