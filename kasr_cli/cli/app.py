"""The `kasr` command, and how it reports errors."""

import re
import sys
from concurrent.futures import BrokenExecutor

import typer

from kasr_cli import __version__
from kasr_cli.cli.augment import augment
from kasr_cli.cli.bench import bench
from kasr_cli.cli.decode import decode
from kasr_cli.cli.demo import demo
from kasr_cli.cli.download import download
from kasr_cli.cli.export import export
from kasr_cli.cli.features import features
from kasr_cli.cli.info import info
from kasr_cli.cli.lexicon import lexicon
from kasr_cli.cli.normalize import normalize
from kasr_cli.cli.prepare import prepare
from kasr_cli.cli.recipe import recipe
from kasr_cli.cli.score import score
from kasr_cli.cli.stream import stream
from kasr_cli.cli.train import train
from kasr_cli.cli.transcribe import transcribe
from kasr_cli.console import log, show_logs
from kasr_cli.errors import UserError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in (
    *(download, prepare, features, augment, lexicon, train, decode, score, export),
    *(transcribe, stream, bench, normalize, info, recipe, demo),
):
    app.command()(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"kasr {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """From a Korean speech corpus to a small, scored recogniser. Try: kasr demo DIR"""


def _explain(error: Exception) -> str | None:
    """A message for an error that the user can mend; None for a fault in kasr."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, BrokenExecutor):
        return "A worker process was killed, perhaps for lack of memory. Try fewer --jobs."
    # torch's words on a GPU and on the CPU.
    if isinstance(error, MemoryError) or re.search("out of memory|can't allocate", str(error)):
        return "Memory ran out. In training, lower training.batch_seconds or the model's size."
    return None


def run(arguments: list[str]) -> None:
    """Run one command line. It always ends in SystemExit."""
    show_logs()
    try:
        app(arguments, prog_name="kasr")
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        log.error(message)
        sys.exit(1)
