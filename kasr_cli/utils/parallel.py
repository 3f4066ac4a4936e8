"""Spreading a stage over processes, with a result that does not depend on how many there are."""

import gc
import math
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from kasr_cli.utils.console import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_MIN_SHARD = 32


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def end_with_parent() -> None:
    """After a SIGKILL, a worker that lived on would keep its memory, and write on."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=wait, daemon=True).start()


def _start_worker() -> None:
    end_with_parent()
    threadpool_limits(1)
    # Ctrl-C reaches every process. The parent alone answers, by ending the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def map_shards(
    work: Callable[[int, Sequence[Item]], list[Result]],
    items: Sequence[Item],
    *,
    jobs: int | None,
    title: str,
) -> Iterator[Iterator[Result]]:
    """Call `work(number, shard)` on consecutive shards of the items; give the results in order."""
    size = max(_MIN_SHARD, round(2 * math.sqrt(len(items))))
    shards = [items[start : start + size] for start in range(0, len(items), size)]
    with _mapper(min(jobs or usable_cores(), len(shards))) as mapper:
        # The workers fork here, before the progress bar starts its thread.
        results = mapper(work, range(len(shards)), shards)
        with progress(title, len(items)) as advance:

            def flattened() -> Iterator[Result]:
                for shard, result in zip(shards, results, strict=True):
                    advance(len(shard))
                    yield from result

            yield flattened()


@contextmanager
def _mapper(jobs: int) -> Iterator[Callable[..., Iterator[Any]]]:
    if jobs <= 1:
        with threadpool_limits(1):
            yield map
        return
    gc.freeze()  # A worker's collector would touch, and so copy, all of a large manifest's rows.
    with ProcessPoolExecutor(jobs, initializer=_start_worker) as pool:
        try:
            yield pool.map
        except BaseException:
            # End the workers now, so that none writes after the stage has tidied up.
            for worker in multiprocessing.active_children():
                worker.kill()
            raise
        finally:
            gc.unfreeze()
