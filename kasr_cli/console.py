"""Logs and progress, on standard error: standard output is for results."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

log = logging.getLogger("kasr")

_PLAIN_PROGRESS_SECONDS = 60


@cache
def _console() -> "Console":
    """Made on first use: rich would add a tenth to the time that a short `transcribe` takes."""
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            _console().print(f"error: {record.getMessage()}", style="red")
        elif record.levelno >= logging.WARNING:
            _console().print(f"warning: {record.getMessage()}", style="yellow")
        else:
            _console().print(record.getMessage())


def show_logs() -> None:
    log.handlers = [_Handler()]
    log.setLevel(logging.INFO)
    log.propagate = False


@contextmanager
def progress(title: str, total: int | None, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar, or logs a line a minute where there is no terminal."""
    if _console().is_terminal and log.isEnabledFor(logging.INFO):
        from rich.progress import Progress

        with Progress(console=_console(), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=total, completed=done)
            yield lambda amount: bar.advance(task, amount)
        return

    shown = monotonic()

    def advance(amount: int) -> None:
        nonlocal done, shown
        done += amount
        if monotonic() - shown >= _PLAIN_PROGRESS_SECONDS:
            shown = monotonic()
            log.info("%s: %s", title, f"{done / total:.0%}" if total else f"{done:,}")

    yield advance


def some_of(names: list[str], shown: int = 3) -> str:
    """The first few names, for a message."""
    rest = len(names) - shown
    return ", ".join(names[:shown]) + (f" and {rest:,} more" if rest > 0 else "")
