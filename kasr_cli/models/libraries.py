"""The libraries behind the Transducer's losses, which are easily installed wrongly."""

from importlib import import_module
from types import ModuleType

import torch

from kasr_cli.errors import UserError
from kasr_cli.models.config import HeadConfig, TransducerConfig


def import_torchaudio(user: str = "The Transducer's exact loss") -> ModuleType:
    try:
        return import_module("torchaudio")
    except (ImportError, OSError) as error:
        raise UserError(
            f"{user} needs torchaudio, which does not load beside torch "
            f"{torch.__version__} ({error}). The usual cause is a CUDA build of torchaudio with a "
            "CPU-only torch. Install the two from one source: "
            "pip install --force-reinstall torch torchaudio"
        ) from None


def check_loss_library(head: HeadConfig) -> None:
    if not isinstance(head, TransducerConfig):
        return
    if head.loss == "exact":
        import_torchaudio()
        return
    try:
        import_module("k2")
    except (ImportError, OSError) as error:
        raise UserError(
            f"model.head.loss is pruned, which needs k2 ({error}). Install the wheel for torch "
            f"{torch.__version__} from https://k2-fsa.github.io/k2/installation/from_wheels.html. "
            "Do not run plain `pip install k2`: that old release replaces your torch. "
            "Or set model.head.loss to exact."
        ) from None
