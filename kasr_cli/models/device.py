"""Where a model runs, and in which precision it trains."""

import os
from functools import cache
from typing import Literal

import torch

from kasr_cli.utils.errors import UserError

_SMALL_MODEL = 5_000_000  # parameters


def choose_device(name: Literal["auto", "cpu", "cuda"] = "auto") -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise UserError("training.device is cuda, but torch finds no GPU. Set it to auto or cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    is_fast = precision == "auto" and _has_native_bfloat16(device)
    return torch.bfloat16 if is_fast or precision == "bfloat16" else torch.float32


def autocast(dtype: torch.dtype, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=dtype is torch.bfloat16)


def _has_native_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is much slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


_default_threads = cache(torch.get_num_threads)


def use_threads(threads: int | None, parameters: int = 0) -> None:
    """By default torch's choice. But a small model loses more in waking a second than it gains."""
    if _default_threads() == 2 and not threads and "OMP_NUM_THREADS" not in os.environ:
        threads = 1 if parameters < _SMALL_MODEL else 2
    if threads:
        torch.set_num_threads(threads)
