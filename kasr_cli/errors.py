"""The error that users are meant to see."""

from pathlib import Path


class UserError(Exception):
    """A mistake that the user can mend. It is shown as one message, without a traceback."""


def check_format(path: Path, found: object, supported: int) -> None:
    """Refuse one of kasr's own files if it has a format version that this release cannot read."""
    if found != supported:
        raise UserError(
            f"{path} has format version {found}, and this kasr reads version {supported}. "
            "If a later kasr wrote it, upgrade kasr."
        )
