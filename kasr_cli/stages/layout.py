"""The layout of a recipe's work folder. The shell asks for it: kasr info CONFIG --work DIR"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from kasr_cli.lang.kinds import Topology, UnitKind

if TYPE_CHECKING:
    from kasr_cli.training.config import Config

UNTRANSCRIBED = "untranscribed"
"""The split of speech without text, which only distillation learns from."""


@dataclass(frozen=True)
class WorkFolder:
    """Where the stages put what one config needs."""

    root: Path
    config: "Config"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def features(self) -> Path:
        return self.root / "features" / self.config.features

    @property
    def augmented(self) -> Path:
        return self.root / "augmented" / f"{self.config.features}_x{self.config.recipe.copies}"

    @property
    def training(self) -> Path:
        """The folder of the manifest that is trained on."""
        return self.augmented if self.config.recipe.copies else self.features

    @property
    def aligned(self) -> Path:
        return self.root / "aligned" / self.training.name

    @property
    def aligner(self) -> Path:
        return self.root / "exp/phone/model"

    @property
    def sized_lang(self) -> Path:
        """For a sweep, which may need BPE of several sizes at once."""
        return self.root / "lang" / f"{UnitKind.BPE}_{self.config.recipe.vocab_size}"

    @property
    def lang(self) -> Path:
        units = self.config.recipe.units
        is_sized = units is UnitKind.BPE and self.sized_lang.is_dir()
        return self.sized_lang if is_sized else self.root / "lang" / units

    @property
    def lm(self) -> Path:
        """A graph's is small. The others are mixed with the general model."""
        return self.lang / ("lm.arpa" if self.config.recipe.units is UnitKind.PHONE else "lm.npz")

    @property
    def graph(self) -> Path:
        topology = self.config.model.topology
        return self.lang / ("graph" if topology is Topology.CTC else f"{topology}_graph")

    def relative_paths(self) -> dict[str, str]:
        names = (
            "data",
            "features",
            "augmented",
            "training",
            "aligned",
            "aligner",
            "lang",
            "lm",
            "graph",
        )
        return {name: str(getattr(self, name).relative_to(self.root)) for name in names}


def manifest_in(folder: Path, split: str) -> Path:
    return folder / f"cuts_{split}.jsonl.gz"


def dropped_beside(labelled: Path) -> Path:
    """The speech that `kasr label` kept no text for."""
    return labelled.with_name(f"{labelled.name}.dropped.jsonl.gz")
