"""What a config trains and is tested on. It is made in the work folder, where a recipe makes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.audio.config import AugmentConfig
from kasr_cli.lang.folder import DESCRIPTION, load_units
from kasr_cli.lang.kinds import Topology, UnitKind
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.search.options import SearchOptions
from kasr_cli.stages.align import align_cuts
from kasr_cli.stages.augment import augment_cuts
from kasr_cli.stages.features import extract_features
from kasr_cli.stages.graph import make_graph
from kasr_cli.stages.layout import WorkFolder, manifest_in
from kasr_cli.stages.lexicon import make_lang
from kasr_cli.training.config import Config
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash
from kasr_cli.utils.stamps import digest


@dataclass(frozen=True)
class RunInputs:
    train: Path
    dev: Path
    tests: dict[str, Path]
    lang: Path
    search: SearchOptions


def _needs(path: Path, hint: str) -> Path:
    if not path.exists():
        raise UserError(f"{path} is missing. {hint}")
    return path


class DataBuilder:
    def __init__(
        self, work: Path, tests: Sequence[str], noise: AugmentConfig | None, aligner: Path | None
    ) -> None:
        self._root, self._tests, self._noise, self._aligner = work, tests, noise, aligner
        self._test_noises = Augmenter(noise, 0).files if noise else []
        # Seeing that something is up to date takes long on a large corpus.
        self._extract, self._make_lang = cache(extract_features), cache(make_lang)
        self._augment, self._align = cache(augment_cuts), cache(self._make_aligned)
        self._check_noise = cache(self._check_test_noise_is_unseen)

    def inputs_for(self, config: Config) -> RunInputs:
        work = WorkFolder(self._root, config)
        for split in ("train", "dev", *self._tests):
            hint = "Run the recipe's stage 1 first, or give its folder as --work."
            _needs(manifest_in(work.data, split), hint)
        train, copies = manifest_in(work.training, "train"), config.recipe.copies
        if copies:
            _needs(
                train, "The recipe's stage 3 makes it, with this config. Or set recipe.copies to 0."
            )
        self._check_noise(config.augment.audio, train if copies else None)
        lang = self._lang(work)
        search = self._search(work)
        features = {split: self._features(work, split) for split in ("train", "dev", *self._tests)}
        dev, tests = features["dev"], {split: features[split] for split in self._tests}
        if config.model.topology is Topology.HYBRID:
            aligner = self._aligner or work.aligner
            train, dev = (self._align(aligner, cuts, work.aligned, lang) for cuts in (train, dev))
        if self._noise:
            tests |= {
                f"{x}_noisy": self._noisy(work, features[x], self._noise) for x in self._tests
            }
        return RunInputs(train, dev, tests, lang, search)

    def _features(self, work: WorkFolder, split: str) -> Path:
        out = manifest_in(work.features, split)
        self._extract(manifest_in(work.data, split), out, work.config.features, None)
        return out

    def _noisy(self, work: WorkFolder, clean: Path, noise: AugmentConfig) -> Path:
        """The draws follow from the ids, so every kind of feature gets the same audio."""
        out = work.root / "noisy" / f"{work.config.features}_{digest([noise])[:8]}" / clean.name
        self._augment(clean, out, noise, copies=1, seed=0, jobs=None, keep_clean=False)
        return out

    def _check_test_noise_is_unseen(self, on_the_fly: AugmentConfig, copies: Path | None) -> None:
        """On-the-fly noises are known by their content. Stage 3 records only their names."""
        if not (tested := self._test_noises):
            return
        sizes = {path.stat().st_size for path in tested}
        files = Augmenter(on_the_fly, 0).files
        hashes = {content_hash(path) for path in files if path.stat().st_size in sizes}
        fields = (
            row.fields().get("custom") or {} for row in (read_manifest(copies) if copies else ())
        )
        names = {x.get("augmentation", {}).get(key) for x in fields for key in ("noise", "room")}
        for path in tested:
            if path.name in names or (hashes and content_hash(path) in hashes):
                raise UserError(f"A variation trains on {path}, so it cannot test. Give others.")

    def _lang(self, work: WorkFolder) -> Path:
        """One that the recipe made stays as it is, with the user's own pronunciations."""
        folder, units, size = work.lang, work.config.recipe.units, work.config.recipe.vocab_size
        if units is UnitKind.PHONE:
            return _needs(folder, "The recipe's stage 4 makes it, with --config conf/phone.yaml.")
        is_made = (folder / DESCRIPTION).exists()
        if units is UnitKind.BPE and not (is_made and len(load_units(folder)) == size):
            folder, is_made = work.sized_lang, False
        if not is_made:
            self._make_lang(manifest_in(work.data, "train"), folder, units, size)
        return folder

    def _search(self, work: WorkFolder) -> SearchOptions:
        is_phones = work.config.recipe.units is UnitKind.PHONE
        if not (work.config.recipe.lm or is_phones):
            return SearchOptions()
        _needs(work.lm, f"Make it: kasr lm TEXT... --lang {work.lang} --out {work.lm}")
        if not is_phones:
            return SearchOptions(lm=work.lm)
        make_graph(work.lang, work.lm, work.graph, work.config.model.topology)
        return SearchOptions(graph=work.graph)

    @staticmethod
    def _make_aligned(aligner: Path, cuts: Path, folder: Path, lang: Path) -> Path:
        _needs(aligner, "Run the recipe with --config conf/phone.yaml, or give --aligner MODEL.")
        align_cuts(ModelFolder(aligner), cuts, folder / cuts.name, lang)
        return folder / cuts.name
