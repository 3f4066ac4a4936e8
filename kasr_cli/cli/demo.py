import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from kasr_cli.utils.recipes import copy_recipe


def demo(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder for the recipe and its work.")],
) -> None:
    """Run the smoke recipe: train on a small synthetic corpus, score, and transcribe a file."""
    copy_recipe("smoke", folder)
    # The recipe must run this very kasr, whether or not it is on PATH.
    environment = {**os.environ, "KASR_PYTHON": sys.executable}
    os.execvpe("bash", ["bash", str(folder.absolute() / "run.sh")], environment)
