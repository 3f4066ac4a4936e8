"""What a pretrained encoder's frozen layers make of each utterance, computed once."""

import shutil
from array import array
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from kasr_cli.audio.features import FRAME_SHIFT
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.manifests.cuts import load_features
from kasr_cli.models.config import WHISPER_STRIDE
from kasr_cli.models.device import autocast
from kasr_cli.models.whisper import WhisperEncoder
from kasr_cli.training.augmentation import stretch
from kasr_cli.training.example_table import Examples
from kasr_cli.training.sampler import padded_length, plan_batches
from kasr_cli.utils.console import log, progress
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import atomic_file

_BATCH_FRAMES = round(30 / FRAME_SHIFT)


class FrozenCache:
    """One file of float16 frames, the examples' one after another."""

    def __init__(self, path: Path, examples: Examples, width: int) -> None:
        self.path, self.width, self._examples = path, width, examples
        counts = (frames // WHISPER_STRIDE for frames in examples.frames)
        self._starts = array("q", accumulate(counts, initial=0))
        self._frame_bytes = width * np.dtype(np.float16).itemsize

    def load(self, index: int) -> np.ndarray:
        start, end = self._starts[index : index + 2]
        count, offset = (end - start) * self.width, start * self._frame_bytes
        return np.fromfile(self.path, np.float16, count, offset=offset).reshape(-1, self.width)

    @torch.inference_mode()
    def fill(self, encoder: WhisperEncoder, dtype: torch.dtype) -> None:
        size, device = self._starts[-1] * self._frame_bytes, encoder.conv1.weight.device
        if self.path.exists() and self.path.stat().st_size == size:
            return
        if size > shutil.disk_usage(self.path.parent).free:
            raise UserError(
                f"The frozen layers' output takes {size / 1e9:.1f} GB, and the disk of {self.path} "
                "has less free. Make room, or set model.pretrained.cache to false."
            )
        log.info(f"Caching the frozen layers' output: {size / 1e9:.2f} GB in {self.path}")
        examples = self._examples
        with (
            atomic_file(self.path) as draft,
            draft.open("wb") as file,
            progress("Caching", len(examples)) as advance,
            autocast(dtype, device),
        ):
            for batch in plan_batches(examples.frames, _BATCH_FRAMES, 0, 0):
                lengths = [examples.frames[index] for index in batch]
                loaded = (
                    load_features(examples.row(index), FeatureKind.WHISPER) for index in batch
                )
                features = [*map(torch.from_numpy, map(stretch, loaded, lengths))]
                filler = features[0].new_zeros(padded_length(max(lengths)), features[0].shape[1])
                padded = pad_sequence([*features, filler], batch_first=True)[:-1].to(device)
                found = encoder.frozen_part(padded, torch.tensor(lengths, device=device))
                for index, length, frames in zip(batch, lengths, found.half().cpu(), strict=True):
                    file.seek(self._starts[index] * self._frame_bytes)
                    file.write(frames[: length // WHISPER_STRIDE].numpy().tobytes())
                advance(len(batch))
