"""Time and memory of a Transducer head's loss and its gradient, on one CPU thread. Linux only.

Usage: python local/benchmark_loss.py CONFIG exact|pruned [UNITS]

The batch has 20 utterances of 6 seconds and 30 labels. Memory is what the process grows by.
"""

import resource
import sys
from pathlib import Path
from time import perf_counter

import torch

from kasr_cli.models.config import TransducerConfig
from kasr_cli.models.ctc import Targets
from kasr_cli.models.device import autocast, choose_dtype
from kasr_cli.models.transducer import TransducerHead, check_loss_library
from kasr_cli.training.config import Config
from kasr_cli.utils.settings import load_settings

_BATCH, _FRAMES, _LABELS, _ROUNDS = 20, 150, 30, 3


def main(path: str, loss: str, units: str = "2400") -> None:
    model = load_settings(Config, Path(path), [f"model.head.loss={loss}"]).model
    assert isinstance(model.head, TransducerConfig)
    check_loss_library(model.head)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    head, cpu = TransducerHead(model.head, width=512, units=int(units)), torch.device("cpu")
    frames = torch.randn(_BATCH, _FRAMES, 512, requires_grad=True)
    targets = Targets(
        torch.randint(1, int(units), (_BATCH, _LABELS)), torch.full([_BATCH], _LABELS)
    )
    before, seconds = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, []
    for _ in range(_ROUNDS):
        began = perf_counter()
        with autocast(choose_dtype("auto", cpu), cpu):
            total = head.own_loss(frames, torch.full([_BATCH], _FRAMES), targets)
        torch.autograd.backward(total)
        seconds.append(perf_counter() - began)
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(f"{loss}: {min(seconds):.2f} s, {grown / 1000:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
