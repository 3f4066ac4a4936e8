"""This process's signals and threads."""

import math
import os
import signal
import sys
from collections.abc import Iterator
from time import monotonic
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")
_ONE_REQUEST_SECONDS = 1


class _Interrupted(BaseException):
    pass


def exit_on_stop_signals() -> None:
    """As an exception, so that a stage that is told to stop clears away its drafts."""
    asked = -math.inf

    def stop(number: int, _: object) -> None:
        nonlocal asked
        # A recipe passes on a signal that its whole group may have had. That is one request.
        if monotonic() - asked > _ONE_REQUEST_SECONDS:
            asked = monotonic()
            sys.exit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


class StopRequest:
    """Inside its block, SIGINT and SIGTERM only set `signal`."""

    def __init__(self) -> None:
        self._asked = 0.0
        self.signal = 0

    def __enter__(self) -> Self:
        stops = (signal.SIGINT, signal.SIGTERM)
        self._handlers = {stop: signal.signal(stop, self._interrupt) for stop in stops}
        return self

    def __exit__(self, *_: object) -> None:
        for stop, handler in self._handlers.items():
            signal.signal(stop, handler)

    def _interrupt(self, number: int, _: object) -> None:
        if not self.signal:
            self.signal, self._asked = number, monotonic()
        elif monotonic() - self._asked > _ONE_REQUEST_SECONDS:
            # Asked again: the round is stuck. Sooner, it is one signal sent to the group as well.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)


class Interruptible(StopRequest, Generic[Item]):
    """Items until they run out, or until a signal. Only the wait for one is cut short."""

    def __init__(self, items: Iterator[Item]) -> None:
        super().__init__()
        self._items = items
        self._waiting = False

    def _interrupt(self, number: int, frame: object) -> None:
        super()._interrupt(number, frame)
        if self._waiting:
            self._waiting = False
            raise _Interrupted

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Item:
        try:
            self._waiting = True
            if not self.signal:
                item = next(self._items)
                self._waiting = False
                return item
        except _Interrupted:
            pass
        finally:
            self._waiting = False
        raise StopIteration


def let_idle_threads_sleep() -> None:
    """Call it before torch loads, which is when OpenMP reads this.

    By default they spin. On a shared machine, that takes the cores from those that have work.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
