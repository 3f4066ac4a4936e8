"""What a config trains and is tested on. It is made in the work folder, where a recipe makes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock

from kasr_cli.aligning.align import align_cuts
from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.audio.config import AugmentConfig
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.corpora.augment import augment_cuts
from kasr_cli.corpora.extract import extract_features
from kasr_cli.corpora.manifest import read_manifest, transcripts
from kasr_cli.corpora.staleness import made_from
from kasr_cli.errors import UserError
from kasr_cli.files import content_hash
from kasr_cli.lang.folder import DESCRIPTION, TOKENS
from kasr_cli.lang.graph import make_graph
from kasr_cli.lang.graph_folder import DESCRIPTION as GRAPH_DESCRIPTION
from kasr_cli.lang.kinds import Topology, UnitKind
from kasr_cli.lang.make import make_lang
from kasr_cli.search.options import SearchOptions
from kasr_cli.stamps import digest
from kasr_cli.training.config import Config


@dataclass(frozen=True)
class Materials:
    train: Path
    dev: Path
    tests: dict[str, Path]
    lang: Path
    search: SearchOptions


def _needs(path: Path, mend: str) -> Path:
    if not path.exists():
        raise UserError(f"{path} is missing. {mend}")
    return path


class Workshop:
    def __init__(
        self, work: Path, tests: Sequence[str], noise: AugmentConfig | None, aligner: Path | None
    ) -> None:
        self._work, self._tests, self._noise = work, tests, noise
        self._aligner = aligner or work / "exp/phone/model"
        for split in ("train", "dev", *tests):
            _needs(
                self._cuts(split), "Run the recipe's stage 1 first, or give its folder as --work."
            )
        # Seeing that something is up to date takes long on a large corpus.
        self._features = cache(self._make_features)
        self._aligned = cache(self._make_aligned)
        self._lang = cache(self._make_lang)
        self._check_copies = cache(self._check_copies_lack_the_noise)
        self._noisy = cache(self._make_noisy)

    def materials(self, config: Config) -> Materials:
        self._check_noise_is_unheard(config)
        with FileLock(self._work / ".sweep.lock"):  # Other sweeps may need the same.
            kind, recipe = config.features, config.recipe
            lang = self._lang(recipe.units, recipe.vocab_size)
            search = self._search(config, lang)
            train, dev = self._features("train", kind), self._features("dev", kind)
            source = kind.value
            if recipe.copies:
                source = f"{kind}_x{recipe.copies}"
                mend = "The recipe's stage 3 makes it, with this config. Or set recipe.copies to 0."
                train = _needs(self._work / "augmented" / source / train.name, mend)
                self._check_copies(train)
            if config.model.topology is Topology.HYBRID:
                train, dev = (self._aligned(cuts, source, lang) for cuts in (train, dev))
            tests = {split: self._features(split, kind) for split in self._tests}
            if self._noise:
                tests |= {f"{x}_noisy": self._noisy(x, kind, self._noise) for x in self._tests}
        return Materials(train, dev, tests, lang, search)

    def _cuts(self, split: str) -> Path:
        return self._work / f"data/cuts_{split}.jsonl.gz"

    def _make_features(self, split: str, kind: FeatureKind) -> Path:
        out = self._work / "features" / kind / self._cuts(split).name
        cuts = self._cuts(split)
        extract_features(cuts, read_manifest(cuts), out, kind, None)
        return out

    def _make_noisy(self, split: str, kind: FeatureKind, noise: AugmentConfig) -> Path:
        """The draws follow from the ids, so every kind of feature hears the same audio."""
        clean = self._features(split, kind)
        out = self._work / "noisy" / f"{kind}_{digest([noise])[:8]}" / clean.name
        augment_cuts(
            clean, read_manifest(clean), out, noise, copies=1, seed=0, jobs=None, keep_clean=False
        )
        return out

    def _check_noise_is_unheard(self, config: Config) -> None:
        if not self._noise:
            return
        heard, tested = (Augmenter(one, 0).files for one in (config.augment.audio, self._noise))
        sizes = {path.stat().st_size for path in tested}
        known = {content_hash(path) for path in heard if path.stat().st_size in sizes}
        if known and (both := [path for path in tested if content_hash(path) in known]):
            raise UserError(f"A variation trains on {both[0]}, so it cannot test. Give others.")

    def _check_copies_lack_the_noise(self, cuts: Path) -> None:
        """Stage 3 records only the names of what it drew."""
        tested = {path.name for path in Augmenter(self._noise, 0).files} if self._noise else set()
        for row in read_manifest(cuts) if tested else ():
            drawn = (row.fields().get("custom") or {}).get("augmentation", {})
            if both := tested & {drawn.get("noise"), drawn.get("room")}:
                raise UserError(
                    f"{cuts} was made with {min(both)}, so that cannot test. Give others."
                )

    def _make_lang(self, units: UnitKind, size: int) -> Path:
        """One that the recipe made stays as it is, with the user's own pronunciations."""
        folder = self._work / "lang" / (f"{units}_{size}" if units is UnitKind.BPE else units)
        if units is UnitKind.PHONE:
            return _needs(folder, "The recipe's stage 4 makes it, with --config conf/phone.yaml.")
        if units is not UnitKind.BPE and (folder / DESCRIPTION).exists():
            return folder
        cuts = self._cuts("train")
        texts = transcripts(read_manifest(cuts), cuts).values()
        make_lang(
            texts, folder, units, size, {}, record=made_from("lexicon", folder / TOKENS, [cuts])
        )
        return folder

    def _search(self, config: Config, lang: Path) -> SearchOptions:
        is_phones, topology = config.recipe.units is UnitKind.PHONE, config.model.topology
        if not (config.recipe.lm or is_phones):
            return SearchOptions()
        lm = _needs(
            lang / "lm.arpa", f"Make it: kasr lm TEXT... --lang {lang} --out {lang}/lm.arpa"
        )
        if not is_phones:
            return SearchOptions(lm=lm)
        graph = lang / ("graph" if topology is Topology.CTC else f"{topology}_graph")
        make_graph(
            lang,
            lm,
            graph,
            topology,
            made_from("graph", graph / GRAPH_DESCRIPTION, [lang / TOKENS, lm]),
        )
        return SearchOptions(graph=graph)

    def _make_aligned(self, cuts: Path, source: str, lang: Path) -> Path:
        mend = "Run the recipe with --config conf/phone.yaml, or give --aligner MODEL."
        out = self._work / "aligned" / source / cuts.name
        align_cuts(_needs(self._aligner, mend), cuts, read_manifest(cuts), out, lang)
        return out
