"""The `kasr` command, and how it reports errors."""

import re
import sys
from concurrent.futures import BrokenExecutor
from importlib import import_module

import typer

from kasr_cli import __version__
from kasr_cli.utils.console import log, show_logs
from kasr_cli.utils.errors import UserError, require_full_install

# Each is the function or group of that name, in the module of that name.
_COMMANDS = (
    "download",
    "label",
    "prepare",
    "features",
    "augment",
    "lexicon",
    "lm",
    "graph",
    "train",
    "align",
    "tune",
    "decode",
    "score",
    "export",
    "transcribe",
    "stream",
    "bench",
    "sweep",
    "normalize",
    "g2p",
    "info",
    "devices",
    "recipe",
    "demo",
)


# What the runtime install has the packages for.
_RUNTIME_COMMANDS = ("transcribe", "stream", "bench", "score", "normalize", "g2p", "info")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"kasr {__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """From a Korean speech corpus to a small, scored recogniser. Try: kasr demo DIR"""


def _make_app(arguments: list[str]) -> typer.Typer:
    """With only the command that is asked for, if one is, since the others take time to load."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in [name for name in _COMMANDS if [name] == arguments[:1]] or _COMMANDS:
        command = getattr(import_module(f"kasr_cli.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command()(command)
    return app


def _check_is_installed(arguments: list[str]) -> None:
    """Up front, so that a recipe does not stop halfway."""
    command, wants_help = next(iter(arguments), ""), {"-h", "--help"} & set(arguments)
    if command in _COMMANDS and command not in _RUNTIME_COMMANDS and not wants_help:
        require_full_install(f"kasr {command}")


def _explain(error: Exception) -> str | None:
    """A message for an error that the user can fix; None for a fault in kasr."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, BrokenExecutor):
        return "A worker process was killed, perhaps for lack of memory. Try fewer --jobs."
    # torch's words on a GPU and on the CPU.
    if isinstance(error, MemoryError) or re.search("out of memory|can't allocate", str(error)):
        return "Memory ran out. In training, raise training.accumulation."
    return None


def run(arguments: list[str]) -> None:
    """Run one command line. It always ends in SystemExit."""
    show_logs()
    try:
        _check_is_installed(arguments)
        _make_app(arguments)(arguments, prog_name="kasr")
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        log.error(message)
        sys.exit(1)
