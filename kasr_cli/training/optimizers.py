"""Optimisers, and the learning rate as a function of the step."""

import re
from typing import Any

import torch
from torch import nn

from kasr_cli.training.config import LoopConfig
from kasr_cli.training.muon import Muon

_BETAS = (0.9, 0.98)
# An epoch's batch count varies a little, so the last steps may lie past the planned end.
_LINEAR_FLOOR = 0.01
# The layers that score units. Muon would move a rare unit's weights as far as a common one's.
_TO_UNITS = re.compile(r"head\..*(projection|output)")
_PRETRAINED = ".pretrained."


def learning_rate(config: LoopConfig, step: int, total_steps: int) -> float:
    """Steps count from 1. Every schedule warms up linearly to `config.learning_rate`."""
    warmup = config.warmup_steps
    if step <= warmup:
        share = step / warmup
    elif config.schedule == "transformer":
        share = (warmup / step) ** 0.5
    elif config.schedule == "linear":
        share = max(_LINEAR_FLOOR, (total_steps - step) / max(1, total_steps - warmup))
    else:
        share = 1
    return config.learning_rate * share


def make_optimizers(
    model: nn.Module, config: LoopConfig, dtype: torch.dtype, pretrained_share: float = 1
) -> list[torch.optim.Optimizer]:
    """Optimisers that share the parameters out between them. Only weight matrices decay.

    Pretrained weights learn at a share of the rate, and do not decay.
    """
    learning = {name: one for name, one in model.named_parameters() if one.requires_grad}
    pretrained = [one for name, one in learning.items() if _PRETRAINED in name]
    hidden: list[torch.Tensor] = []
    if config.optimizer == "muon":
        hidden = [
            weight
            for name, module in model.named_modules()
            if isinstance(module, nn.Linear | nn.LSTM) and not _TO_UNITS.fullmatch(name)
            for weight in module.parameters()
            if weight.ndim == 2 and _PRETRAINED not in name
        ]
    taken = {*hidden, *pretrained}
    decaying: list[torch.Tensor] = []
    others: list[torch.Tensor] = []
    for name, parameter in learning.items():
        if parameter not in taken:
            (decaying if parameter.ndim > 1 and "weight" in name else others).append(parameter)
    adam = torch.optim.Adam if config.optimizer == "adam" else torch.optim.AdamW
    groups: list[dict[str, Any]] = [{"params": decaying}, {"params": others, "weight_decay": 0}]
    if pretrained:
        groups.append({"params": pretrained, "weight_decay": 0, "share": pretrained_share})
    optimizer = adam(groups, betas=_BETAS, weight_decay=config.weight_decay, fused=True)
    return [optimizer, Muon(hidden, config.weight_decay, dtype)] if hidden else [optimizer]
