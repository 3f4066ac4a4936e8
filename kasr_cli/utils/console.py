"""Logs and progress, on standard error: standard output is for results."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

log = logging.getLogger("kasr")

_BAR_AFTER_SECONDS, _LOG_EVERY_SECONDS = 0.5, 60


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
def progress(
    title: str, total: int | None, done: int = 0, unit: tuple[str, int] = ("done", 1)
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar, or logs a line a minute where there is no terminal.

    Without a total, it shows a count of `unit`: a name, and how many steps make one.
    """
    has_bar = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
    shown = monotonic()
    bar: Progress | None = None

    def advance(amount: int) -> None:
        nonlocal done, shown, bar
        done += amount
        if not bar and monotonic() - shown < (
            _BAR_AFTER_SECONDS if has_bar else _LOG_EVERY_SECONDS
        ):
            return
        shown = monotonic()
        count = f"{done / total:.0%}" if total else f"{done // unit[1]:,} {unit[0]}"
        if not has_bar:
            log.info("%s: %s", title, count)
            return
        from rich.markup import escape
        from rich.progress import Progress

        if not bar:
            bar = Progress(console=_console(), transient=True, redirect_stdout=False)
            bar.add_task("", total=total, completed=done)
            bar.start()
        description = escape(title if total else f"{title}: {count}")
        bar.update(bar.task_ids[0], completed=done, description=description)

    try:
        yield advance
    finally:
        if bar:
            bar.stop()


def first_few(names: list[str], shown: int = 3) -> str:
    """The first few names, for a message."""
    rest = len(names) - shown
    return ", ".join(names[:shown]) + (f" and {rest:,} more" if rest > 0 else "")
