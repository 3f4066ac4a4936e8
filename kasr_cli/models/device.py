"""Where a model runs, and in which precision it trains."""

import os
import warnings
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import cast

import torch

from kasr_cli.utils.console import log
from kasr_cli.utils.devices import Device
from kasr_cli.utils.errors import UserError, first_line

_SMALL_MODEL = 5_000_000  # parameters
_DEVICE_FILES, _CPU_INFO = Path("/dev"), Path("/proc/cpuinfo")


def gpu_problem(cards: Iterable[int] | None = None) -> str:
    """Why torch cannot use a GPU, and what to install. Empty if it can.

    It runs a kernel on the `cards`, by default this rank's. That holds some of their memory.
    """
    build = f"torch {torch.__version__}"
    install = "Install a build for your card and driver, from https://pytorch.org/get-started"
    with warnings.catch_warnings(action="ignore"):  # They say the same, and not what to do.
        if not torch.cuda.is_available():
            if not (torch.version.cuda or torch.version.hip):
                return f"{build} is built without CUDA. {install}"
            if not has_nvidia_card():
                return "torch finds no GPU"
            cause = (
                f"the driver is missing, or too old for the CUDA {torch.version.cuda} of {build}"
            )
            return f"{cause}. {install}, or a newer driver"
        for card in [local_rank() % torch.cuda.device_count()] if cards is None else cards:
            try:
                # An older card is listed, and fails only at its first kernel.
                torch.ones(1, device=f"cuda:{card}").add(1).item()
            except RuntimeError as error:
                return f"{build} cannot run on GPU {card} ({first_line(error)}). {install}"
    return ""


def local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK", 0))


def has_nvidia_card() -> bool:
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles")
    return not is_hidden and any(_DEVICE_FILES.glob("nvidia[0-9]*"))


def choose_device(name: str = Device.AUTO) -> torch.device:
    """To run a model on. `auto` falls back to the CPU."""
    if name == Device.CPU:
        return torch.device("cpu")
    if not (problem := gpu_problem()):
        return torch.device("cuda")
    if name == Device.CUDA:
        raise UserError(f"--device is cuda, but {problem}.")
    if has_nvidia_card():
        log.warning("The model runs on the CPU: %s.", problem)
    return torch.device("cpu")


def training_device(name: str, gpus: int | None = None, *, tries: bool = True) -> torch.device:
    """A card that cannot be used is an error even under `auto`, or weeks would go by on the CPU.

    A process that only starts the ranks `tries` no card, and so leaves all their memory to them.
    """
    if name == Device.CPU or not (name == Device.CUDA or gpus or has_nvidia_card()):
        return choose_device(name)
    on_cpu = "To train on the CPU, add --set training.device=cpu."
    if gpus and gpus > (found := torch.cuda.device_count()) > 0:
        raise UserError(f"--gpus is {gpus}, and torch finds {found}. {on_cpu}")
    if problem := gpu_problem(range(gpus * tries) if gpus else None):
        raise UserError(f"No GPU can be used: {problem}. {on_cpu}")
    return torch.device("cuda")


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """Emulated bfloat16 is much slower than float32, and so is float16 on a CPU."""
    if precision != "auto":
        return cast(torch.dtype, getattr(torch, precision))
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if is_native else torch.float16
    is_native = _CPU_INFO.exists() and "avx512_bf16" in _CPU_INFO.read_text()
    return torch.bfloat16 if is_native else torch.float32


def autocast(dtype: torch.dtype, device: torch.device) -> torch.autocast:
    is_half = dtype is not torch.float32
    return torch.autocast(device.type, dtype if is_half else None, enabled=is_half)


_default_threads = cache(torch.get_num_threads)


def use_threads(threads: int | None, parameters: int = 0) -> None:
    """By default torch's choice. But a small model loses more in waking a second than it gains."""
    if _default_threads() == 2 and not threads and "OMP_NUM_THREADS" not in os.environ:
        threads = 1 if parameters < _SMALL_MODEL else 2
    if threads:
        torch.set_num_threads(threads)
