from pathlib import Path
from typing import Annotated

from typer import Argument

from kasr_cli.utils.console import log
from kasr_cli.utils.recipes import copy_recipe, recipe_names


def recipe(
    name: Annotated[str, Argument(metavar="NAME", help=f"One of {', '.join(recipe_names())}.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the copy goes.")],
) -> None:
    """Copy a recipe out of the package, ready to edit and to run as DIR/run.sh."""
    copy_recipe(name, folder)
    log.info("Next: %s --help", folder.absolute() / "run.sh")
