"""The dev set, scored just as `kasr decode` and `kasr score` would."""

from pathlib import Path

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.corpora.cuts import load_features
from kasr_cli.corpora.manifest import MADE_BY_FEATURES, read_manifest, transcripts
from kasr_cli.errors import UserError
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import Units
from kasr_cli.models.backend import TorchNetwork
from kasr_cli.models.model import SpeechModel
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.scoring.rates import ErrorCount, character_errors, scored_form


class DevSet:
    def __init__(self, manifest: Path, units: Units, kind: FeatureKind) -> None:
        self.rows = read_manifest(manifest, MADE_BY_FEATURES)
        self._references = list(transcripts(self.rows, manifest).values())
        if not any(map(scored_form, self._references)):
            raise UserError(f"{manifest} has only empty transcripts, so it gives no dev CER.")
        if units.kind is UnitKind.PHONE:  # Without a graph, the model can only write what it hears.
            self._references = [units.decode(units.encode(text)) for text in self._references]
        self._units = units
        # Loaded now, so that a broken file shows before the first epoch and not after it.
        self._features = [load_features(row, kind) for row in self.rows]

    def cer(self, model: SpeechModel) -> float:
        recognizer = Recognizer(TorchNetwork(model), self._units)
        durations = [row.duration for row in self.rows]
        heard = recognizer.recognize_all(durations, self._features.__getitem__)
        counts = (character_errors(self._references[at], best.text) for at, (best, *_) in heard)
        return sum(counts, ErrorCount()).rate
