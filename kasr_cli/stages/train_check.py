"""`kasr train --check`: a short trial of all that stage 5 does, and what the whole would take."""

import math
import resource
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil
import torch

from kasr_cli.export.plan import exportable_head
from kasr_cli.lang.folder import TOKENS
from kasr_cli.models.config import WHISPER_STRIDE
from kasr_cli.models.description import TrainingSummary, read_description
from kasr_cli.models.folder import save_model
from kasr_cli.search.options import SearchOptions
from kasr_cli.stages.export import make_export
from kasr_cli.stages.staleness import check_is_fresh
from kasr_cli.stages.train import Training
from kasr_cli.training.config import Config
from kasr_cli.training.distributed import DistributedContext, init_distributed
from kasr_cli.training.experiment import Experiment
from kasr_cli.training.logger import duration
from kasr_cli.training.optimizers import learning_rate
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError

# The first steps also start the loader and the kernels. Then it times at least so many, so long.
_UNTIMED_STEPS, _MIN_STEPS, _MIN_SECONDS = 2, 6, 15
_DEV_SECONDS = 120
_USABLE_MEMORY = 0.85  # The rest is for fragments, and for batches that are a little larger.


def check_training(
    config: Config,
    folder: Path,
    manifests: Sequence[Path],
    dev_manifest: Path,
    lang: Path,
    init: Path | None = None,
    untranscribed: Path | None = None,
) -> dict[str, str]:
    """The facts, in the main rank. Nothing in `folder` is read or changed."""
    # On EXP's disk, which must have room for a checkpoint.
    disk = next(one for one in (folder.resolve(), *folder.resolve().parents) if one.is_dir())
    with (
        init_distributed(config.training.device) as dist,
        TemporaryDirectory(prefix=".kasr-check-", dir=disk) as trial,
    ):
        experiment = Experiment(Path(trial))
        with dist.synchronized_errors():
            check_is_fresh(*manifests, dev_manifest, lang / TOKENS)
            inputs = manifests, dev_manifest, lang, init, untranscribed
            training = Training(_without_cache(config), experiment, *inputs, dist)
            training.set_up()
        training.trainer.sync_from_main()
        facts = _memory(training, config, dist)
        epochs = _epoch_seconds(training, config, dist)
        if not dist.is_main:
            return {}
        between_epochs = _dev_seconds(training)
        with _timed() as saving:
            training.trainer.save()
        epochs = [seconds + between_epochs + saving[0] for seconds in epochs]
        facts |= {"epoch": duration(epochs[-1]), "whole run": duration(sum(epochs))}
        facts["export"] = _export(training, experiment)
        return facts | _disk(training, config, experiment, disk)


def _without_cache(config: Config) -> Config:
    """Filling it takes a pass over the corpus."""
    if not (pretrained := config.model.pretrained) or not pretrained.is_cached:
        return config
    log.info("The frozen layers are not cached for this, so the training will be quicker.")
    uncached = pretrained.model_copy(update={"cache": False})
    model = config.model.model_copy(update={"pretrained": uncached})
    return config.model_copy(update={"model": model})


@contextmanager
def _timed() -> Iterator[list[float]]:
    seconds, began = list[float](), perf_counter()
    yield seconds
    seconds.append(perf_counter() - began)


def _memory(training: Training, config: Config, dist: DistributedContext) -> dict[str, str]:
    device, is_gpu = dist.device, dist.device.type == "cuda"
    before = torch.cuda.memory_reserved(device) if is_gpu else psutil.Process().memory_info().rss
    training.trainer.try_largest_batch()
    if is_gpu:
        peak = torch.cuda.max_memory_reserved(device)
        room = torch.cuda.memory_reserved(device) + torch.cuda.mem_get_info(device)[0]
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak *= 1 if sys.platform == "darwin" else 1024
        room = psutil.Process().memory_info().rss + psutil.virtual_memory().available // dist.size
    # No update has been made yet. Adam then keeps two more values for each weight.
    state = 2 * sum(one.nbytes for one in training.model.parameters() if one.requires_grad)
    growth = (_USABLE_MEMORY * room - before - state) / max(1, peak - before)
    most, negated = dist.all_reduce_max(peak + state, -growth)
    name = torch.cuda.get_device_name(device) if is_gpu else "cpu"
    dtype = str(training.trainer.updater.dtype).removeprefix("torch.")
    seconds = config.training.batch_seconds
    fits = float(f"{max(0, -negated * seconds):.2g}")
    return {
        "device": f"{dist.size} x {name}, in {dtype}",
        "peak memory": f"{most / 1e9:.1f} GB of {room / 1e9:.1f} GB, in each process",
        "batch_seconds": f"{seconds:g}, and about {fits:g} would fit",
    }


def _epoch_seconds(training: Training, config: Config, dist: DistributedContext) -> list[float]:
    """Of each epoch's steps. Those without augmentation are quicker."""
    training.trainer.updater.join_ranks()
    epochs, clean = config.training.epochs, min(config.augment.clean_epochs, config.training.epochs)
    seconds: list[float] = []
    for number, alike in [(1, clean), (epochs, epochs - clean)]:
        if alike:
            seconds += [_time_epoch(training, config, dist, number)] * alike
    return seconds


def _time_epoch(training: Training, config: Config, dist: DistributedContext, number: int) -> float:
    with _timed() as planning:
        steps = training.task.begin_epoch(number)
    began, times = perf_counter(), list[float]()
    with closing(training.task.batches(0)) as batches:
        for step, parts in zip(count(1), batches):
            training.trainer.updater.update(parts, step, learning_rate(config.training, 1, 1))
            times += dist.all_reduce_max(perf_counter() - began)
            if step >= _UNTIMED_STEPS + _MIN_STEPS and times[-1] >= _MIN_SECONDS:
                pace = (times[-1] - times[_UNTIMED_STEPS - 1]) / (step - _UNTIMED_STEPS)
                return planning[0] + times[-1] + pace * (steps - step)
    return planning[0] + times[-1]


def _dev_seconds(training: Training) -> float:
    every = math.ceil(sum(row.duration for row in training.dev.rows) / _DEV_SECONDS)
    with _timed() as seconds:
        training.dev.errors(training.model, every)
    return seconds[0] * every


def _export(training: Training, experiment: Experiment) -> str:
    training.model.drop_training_layers()
    summary = TrainingSummary(epochs=0, steps=0, minutes=0, averaged=1)
    save_model(training.model, training.units, summary, experiment.model)
    if (head := exportable_head(read_description(experiment.model))) == "none":
        return "this kind of model has none"
    out = experiment.folder / "export"
    options = {"int8": True, "offline": False, "ctc": head != "own", "overwrite": False}
    make_export(experiment.model, out, SearchOptions(), chunk_ms=None, dev=None, **options)
    return f"{sum(file.stat().st_size for file in out.glob('*.onnx')) / 1e6:.1f} MB in int8"


def _disk(training: Training, config: Config, experiment: Experiment, disk: Path) -> dict[str, str]:
    weights = sum(file.stat().st_size for file in experiment.model.iterdir())
    # A checkpoint is written beside the last. Then there are the best epochs, and the model.
    needed = (
        2 * experiment.checkpoints.last.stat().st_size + (config.training.average + 2) * weights
    )
    if (pretrained := config.model.pretrained) and pretrained.is_cached:
        needed += 2 * pretrained.width * sum(training.examples.frames) // WHISPER_STRIDE
    free = shutil.disk_usage(disk).free
    size = f"{needed / 1e9:.2f} GB, of {free / 1e9:,.0f} GB free"
    if needed > free:
        raise UserError(f"The training needs {size} in {disk}. Make room, or give another folder.")
    return {"disk": size}
