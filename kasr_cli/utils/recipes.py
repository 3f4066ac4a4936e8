"""The recipes and data that travel with the package."""

import shutil
from pathlib import Path

from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import atomic_file
from kasr_cli.utils.outputs import Outputs, claim

_PACKAGE = Path(__file__).parents[1]
# A wheel has them inside the package, and a checkout beside it.
_SHARE = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent
GENERAL_LM = _SHARE / "local/general_lm/lm.npz"


def recipe_names() -> list[str]:
    return sorted(script.parent.name for script in _SHARE.glob("recipes/*/run.sh"))


def sample_speech() -> list[Path]:
    return sorted(_SHARE.glob("recipes/smoke/corpus/dev/audio/*.opus"))


def _recipe_files(name: str) -> dict[Path, Path]:
    """Each file's place in a copy, and its original."""
    recipe = _SHARE / "recipes" / name
    originals = [recipe / "run.sh", *recipe.glob("corpus/**/*")]
    originals += [*recipe.glob("conf/*.yaml"), *recipe.glob("sweeps/*.yaml")]
    files = {path.relative_to(recipe): path for path in originals if path.is_file()}
    return files | {path.relative_to(_SHARE): path for path in _SHARE.glob("local/*.sh")}


def copy_recipe(name: str, folder: Path) -> None:
    """Make `folder/run.sh` ready to run. A file that is there is never overwritten."""
    if name not in recipe_names():
        raise UserError(f"There is no recipe {name}. Choose from {', '.join(recipe_names())}.")
    files = {folder / place: original for place, original in _recipe_files(name).items()}

    def is_unchanged(target: Path) -> bool:
        return target.is_file() and target.read_bytes() == files[target].read_bytes()

    with claim(Outputs("recipe", list(files), is_ours=is_unchanged, recorded=False)):
        for target, original in files.items():
            if not target.exists():
                with atomic_file(target) as draft:
                    shutil.copyfile(original, draft)
                    if target.name == "run.sh":
                        draft.chmod(0o755)
