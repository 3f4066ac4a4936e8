"""The error that users are meant to see."""

from importlib.util import find_spec
from pathlib import Path


class UserError(Exception):
    """A mistake that the user can fix. It is shown as one message, without a traceback."""


def check_format(path: Path, found: object, supported: int) -> None:
    """Refuse one of kasr's own files if it has a format version that this release cannot read."""
    if found != supported:
        raise UserError(
            f"{path} has format version {found}, and this kasr reads version {supported}. "
            "If a later kasr wrote it, upgrade kasr."
        )


def require_full_install(what: str) -> None:
    if not (find_spec("torch") and find_spec("lhotse")):
        raise UserError(
            f"{what} needs torch and lhotse, which the runtime install lacks. For the full one, "
            "run `pip install .` in kasr's checkout, or `pip install git+URL` with its address."
        )


def first_line(error: Exception) -> str:
    """Of another library's message, to end one of ours."""
    return str(error).strip().partition("\n")[0]
