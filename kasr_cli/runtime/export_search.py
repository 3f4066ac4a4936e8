"""`search.yaml`: the language model or graph that an export holds, and its weights."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Literal

import yaml
from pydantic import PositiveInt

from kasr_cli.lang.arpa import open_lm, write_lm
from kasr_cli.lang.folder import GRAPH_FILES
from kasr_cli.search.options import SearchOptions
from kasr_cli.utils.files import write_text
from kasr_cli.utils.settings import Settings, read_folder_description

FORMAT = 1
SEARCH, LM = "search.yaml", "lm.npz"
SEARCH_FILES = {"lm": (SEARCH, LM), "graph": (SEARCH, *GRAPH_FILES)}


class ExportSearch(Settings):
    format: int = FORMAT
    type: Literal["lm", "graph"]
    lm_weight: float
    length_bonus: float
    beam: PositiveInt | None = None

    @property
    def files(self) -> tuple[str, ...]:
        return SEARCH_FILES[self.type]

    def apply(self, folder: Path, options: SearchOptions) -> SearchOptions:
        """Fill in what the options leave open, unless they ask for another search."""
        if options.lm or options.graph or (options.method and options.method.is_greedy):
            return options
        if self.type == "lm":
            options = replace(options, lm=folder / LM, beam=options.beam or self.beam)
        elif options.unusable_with_graph:
            return options
        else:
            options = replace(options, graph=folder)
        if options.lm_weight is not None:  # The bonus was tuned for another weight.
            return options
        bonus = self.length_bonus if options.length_bonus is None else options.length_bonus
        return replace(options, lm_weight=self.lm_weight, length_bonus=bonus)


def describe_search(options: SearchOptions) -> ExportSearch | None:
    """What an export that is made with these options holds."""
    if not options.lm and not options.graph:
        return None
    weight, bonus = options.weights
    return ExportSearch(
        type="graph" if options.graph else "lm",
        lm_weight=weight,
        length_bonus=bonus,
        beam=options.beam,
    )


def read_search(folder: Path) -> ExportSearch | None:
    if not (folder / SEARCH).exists():
        return None
    return read_folder_description(ExportSearch, folder, SEARCH, FORMAT, "export", "")


def write_search(folder: Path, search: ExportSearch, options: SearchOptions) -> None:
    if options.graph:
        for name in GRAPH_FILES:
            shutil.copyfile(options.graph / name, folder / name)
    elif options.lm:
        write_lm(open_lm(options.lm).ngrams, folder / LM)
    write_text(folder / SEARCH, yaml.safe_dump(search.model_dump(), sort_keys=False))
