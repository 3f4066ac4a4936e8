"""The dev set: its CER, just as `kasr decode` and `kasr score` give it, or its frame accuracy."""

from pathlib import Path

import torch

from kasr_cli.audio.features import FRAME_SHIFT
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import Units
from kasr_cli.manifests.cuts import load_features
from kasr_cli.manifests.manifest import MADE_BY_FEATURES, read_manifest, references
from kasr_cli.models.hybrid import HybridHead
from kasr_cli.models.model import SpeechModel
from kasr_cli.runtime.network import batches_by_duration, pad_for_delay
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.runtime.torch_network import TorchNetwork
from kasr_cli.scoring.rates import ErrorCount, character_errors
from kasr_cli.training.examples import MADE_BY_ALIGN, frame_targets, read_alignment
from kasr_cli.training.logger import Metric
from kasr_cli.utils.errors import UserError


class DevSet:
    metric = Metric("CER")

    def __init__(self, manifest: Path, units: Units, kind: FeatureKind) -> None:
        self.rows = read_manifest(manifest, MADE_BY_FEATURES)
        self._references = references(self.rows, manifest)
        # Without a graph, a phone model writes words as they are pronounced.
        if units.kind is UnitKind.PHONE:
            self._references = [units.decode(units.encode(text)) for text in self._references]
        self._units = units
        # Loaded now, so that a broken file shows before the first epoch and not after it.
        self._features = [load_features(row, kind) for row in self.rows]

    def error(self, model: SpeechModel) -> float:
        return self.errors(model).rate

    def errors(self, model: SpeechModel, every: int = 1) -> ErrorCount:
        recognizer = Recognizer(TorchNetwork(model), self._units)
        durations, references = (
            [row.duration for row in self.rows[::every]],
            self._references[::every],
        )
        results = recognizer.recognize_all(durations, self._features[::every].__getitem__)
        counts = (character_errors(references[at], best.text) for at, (best, *_) in results)
        return sum(counts, ErrorCount())


class AlignedDevSet:
    metric = Metric("frame accuracy", is_accuracy=True)

    def __init__(self, manifest: Path, units: Units, kind: FeatureKind) -> None:
        self.rows = read_manifest(manifest, MADE_BY_FEATURES)
        self._aligned = [
            (load_features(row, kind), aligned)
            for row in self.rows
            if row.text is not None and (aligned := read_alignment(row, units))
        ]
        if not self._aligned:
            raise UserError(f"{manifest} has no alignment of phones. {MADE_BY_ALIGN}")

    def error(self, model: SpeechModel) -> float:
        return self.errors(model).rate

    @torch.inference_mode()
    def errors(self, model: SpeechModel, every: int = 1) -> ErrorCount:
        """Of the likeliest phone of each frame. The frames that the delay adds do not count."""
        network, head, count = TorchNetwork(model), model.head, ErrorCount()
        assert isinstance(head, HybridHead)
        aligned = self._aligned[::every]
        durations = [len(features) * FRAME_SHIFT for features, _ in aligned]
        for batch in batches_by_duration(durations, network.batch_seconds):
            inputs = [pad_for_delay(aligned[at][0], network.delay_ms) for at in batch]
            for at, frames in zip(batch, network.encode(inputs), strict=True):
                late = frames[network.delay_ms // network.frame_ms :]
                scores = head.posteriors(torch.as_tensor(late, device=head.log_priors.device))
                wanted = frame_targets(*aligned[at][1], len(late), model.subsampling)
                wrong = scores.argmax(dim=1).numpy(force=True) != wanted
                count += ErrorCount(int(wrong.sum()), len(wrong))
        return count
