"""Time training steps beside torchaudio's Conformer with the usual Conv2d subsampling.

Usage: python local/benchmark_training.py CONFIG CUTS LANG [KEY=VALUE]...

The peer has the config's width, heads, kernel and dropout, and as many parameters. The two take
turns on the same batches, with CTC, clipping and fused AdamW. Loading a batch counts for both.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import torch
from torch import Tensor, nn
from torchaudio.models import Conformer

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.audio.features import FRAME_SHIFT
from kasr_cli.lang.folder import load_units
from kasr_cli.models.config import ConformerConfig
from kasr_cli.models.ctc import CtcHead, Targets
from kasr_cli.models.device import autocast, choose_device, choose_dtype
from kasr_cli.models.model import SpeechModel
from kasr_cli.training.batches import Batch, Epoch
from kasr_cli.training.config import Config
from kasr_cli.training.examples import read_examples
from kasr_cli.utils.settings import load_settings

_STEPS = 12


class Peer(nn.Module):
    def __init__(self, config: ConformerConfig, bins: int, units: int, inner: int) -> None:
        super().__init__()
        width = config.width
        self.subsampling = nn.Sequential(
            nn.Conv2d(1, width, 3, 2, (1, 0)),
            nn.ReLU(),
            nn.Conv2d(width, width, 3, 2, (1, 0)),
            nn.ReLU(),
        )
        self.projection = nn.Linear(width * (((bins - 1) // 2 - 1) // 2), width)
        self.encoder = Conformer(
            width, config.heads, inner, config.layers, config.kernel, config.dropout
        )
        self.head = CtcHead(width=width, units=units)

    def encode(self, features: Tensor, lengths: Tensor) -> tuple[tuple[Tensor, Tensor], None]:
        # It takes no more padding than the longest utterance needs.
        x = self.subsampling(features[:, None, : int(lengths.max()) // 4 * 4])
        return self.encoder(self.projection(x.transpose(1, 2).flatten(2)), lengths // 4), None


def _size(model: nn.Module) -> int:
    return sum(weights.numel() for weights in model.parameters())


def _stepper(model: SpeechModel | Peer, dtype: torch.dtype) -> Callable[[Batch], float]:
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def step(batch: Batch) -> float:
        with autocast(dtype, batch.features.device):
            (frames, lengths), _ = model.encode(batch.features, batch.lengths)
            loss = model.head.loss(frames, lengths, Targets(batch.labels, batch.label_lengths))
        model.zero_grad()
        torch.autograd.backward(loss / batch.step_labels)
        nn.utils.clip_grad_norm_(model.parameters(), 2, foreach=True)
        optimizer.step()
        return loss.item()

    return step


def main(config: Config, cuts: Path, lang: Path) -> None:
    units, encoder = load_units(lang), config.model.encoder
    assert isinstance(encoder, ConformerConfig)
    assert config.model.frontend.subsampling == 4
    device, bins = choose_device(config.training.device), config.features.size
    dtype = choose_dtype(config.training.precision, device)
    ours = SpeechModel(config.model, config.features, len(units)).to(device)
    # The feed-forward layers' width makes up the count, in the multiples that are fast.
    small, large = (_size(Peer(encoder, bins, len(units), inner)) for inner in (16, 32))
    inner = 16 * round(1 + (_size(ours) - small) / (large - small))
    systems: dict[str, SpeechModel | Peer] = {"kasr": ours}
    systems["torchaudio"] = Peer(encoder, bins, len(units), inner).to(device)
    steppers = {name: _stepper(model, dtype) for name, model in systems.items()}
    epoch = Epoch(
        read_examples([cuts], units, config)[0], config, Augmenter(config.augment.audio, 0), 1
    )
    seconds: dict[str, float] = defaultdict(float)
    audio = 0.0
    for number in range(-_STEPS, _STEPS):  # The first half, on other batches, warms up.
        for name, step in steppers.items():
            start = perf_counter()
            (batch,) = epoch.parts(number % len(epoch))
            step(batch.to(device))
            seconds[name] += (perf_counter() - start) * (number >= 0)
        audio += FRAME_SHIFT * int(batch.lengths.sum()) * (number >= 0)
    print(f"{device.type}, {dtype}, {torch.get_num_threads()} threads")
    for name, model in systems.items():
        print(f"{name:10} {_size(model):12,} parameters {audio / seconds[name]:8.1f} s of audio/s")
    print(f"kasr is {seconds['torchaudio'] / seconds['kasr']:.2f} times as fast")


if __name__ == "__main__":
    main(load_settings(Config, Path(sys.argv[1]), sys.argv[4:]), *map(Path, sys.argv[2:4]))
