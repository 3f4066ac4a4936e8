"""Ends a distributed training if a process dies unnoticed, as when its machine goes down."""

import operator
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from torch.distributed import DistError, Store

from kasr_cli.utils.console import log

TIMEOUT_SECONDS = 180.0
_BEATS = 36  # in that time
_ENDED = "kasr/ended"


@contextmanager
def heartbeat(store: Store, rank: int, size: int) -> Iterator[None]:
    """Each rank counts up in the store, and watches the others count."""
    # Its own connection, which no collective's wait can block.
    own, done, interval = store.clone(), Event(), TIMEOUT_SECONDS / _BEATS
    counts = [0] * size

    def beat() -> None:
        # If the store is gone, the others fall silent.
        with suppress(DistError):
            while not done.wait(interval):
                if own.add(_ENDED, 0):  # The main rank may go on alone, to save the model.
                    done.set()
                counts[:] = [own.add(f"kasr/beats/{x}", int(x == rank)) for x in range(size)]

    def watch() -> None:
        # Counted in turns, so that a job that was suspended as a whole goes on.
        recent = deque[list[int]](maxlen=_BEATS + 1)
        while not done.wait(interval):
            recent.append(counts.copy())
            if len(recent) > _BEATS and any(map(operator.eq, recent[0], recent[-1])):
                log.error(
                    f"A process of this training has not answered for {TIMEOUT_SECONDS:g} seconds. "
                    "Run again to resume."
                )
                os._exit(1)  # The main thread waits in a collective, which nothing else can end.

    threads = [Thread(target=task, daemon=True) for task in (beat, watch)]
    for thread in threads:
        thread.start()
    try:
        yield
        with suppress(DistError):
            store.add(_ENDED, 1)
    finally:
        done.set()
        for thread in threads:
            thread.join(interval)
