from typing import Annotated

from typer import Option

from kasr_cli.utils.devices import Device


def devices(
    device: Annotated[Device, Option(help="As training.device.")] = Device.AUTO,
    gpus: Annotated[int | None, Option(min=1, metavar="N", help="Require N GPUs.")] = None,
) -> None:
    """Print what training would run on, or what keeps it from the GPU."""
    import torch

    from kasr_cli.models.device import choose_dtype, training_device

    chosen = training_device(device, gpus)
    names = ["cpu"] if chosen.type == "cpu" else map(torch.cuda.get_device_name, range(gpus or 1))
    print(f"{', '.join(names)}, in {str(choose_dtype('auto', chosen)).removeprefix('torch.')}")
