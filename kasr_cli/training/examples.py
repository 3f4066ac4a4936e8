"""The training examples: each cut's labels or frame targets, or why it has none."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT, count_frames
from kasr_cli.audio.loading import SAMPLE_RATE
from kasr_cli.lang.kinds import Topology, UnitKind
from kasr_cli.lang.units import SILENCE, SILENCE_ID, UNKNOWN_ID, Units
from kasr_cli.manifests.manifest import MADE_BY_FEATURES, CutRecord, iter_manifest, transcripts
from kasr_cli.models.ctc import frames_needed
from kasr_cli.training.config import Config
from kasr_cli.training.example_table import Example, Examples
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.seeds import seed_of

MADE_BY_ALIGN = "A model of phones gives one: kasr align MODEL CUTS OUT_CUTS"


def _label_of(symbol: str, units: Units) -> int:
    if symbol == SILENCE:
        return SILENCE_ID
    return UNKNOWN_ID if symbol[0] == "[" else units.ids[symbol]  # a word with no pronunciation


def read_alignment(row: CutRecord, units: Units) -> tuple[np.ndarray, np.ndarray] | None:
    """The phones in turn, and the 10 ms frame at which each ends. Any gap is silence."""
    cut = row.fields()
    tiers = [(part.get("alignment") or {}).get(UnitKind.PHONE, []) for part in cut["supervisions"]]
    if not all(tiers):
        return None
    labels, ends = [], [0]
    try:
        # lhotse counts an alignment's times from the start of the recording.
        items = sorted(
            (at - cut["start"], length, name) for x in tiers for name, at, length, *_ in x
        )
        for start, length, symbol in items:
            if (first := round(start / FRAME_SHIFT)) > ends[-1]:
                labels.append(SILENCE_ID)
                ends.append(first)
            labels.append(_label_of(symbol, units))
            ends.append(max(ends[-1], round((start + length) / FRAME_SHIFT)))
    except (LookupError, TypeError, ValueError):
        raise UserError(
            f"The alignment of {row.id} is not in kasr's phones. {MADE_BY_ALIGN}"
        ) from None
    return np.array(labels, np.int32), np.array(ends[1:], np.int32)


def frame_targets(
    labels: np.ndarray,
    ends: np.ndarray,
    steps: int,
    subsampling: int,
    lead: int = 0,
    pace: float = 1,
) -> np.ndarray:
    """The label at the middle of each of `steps` output frames.

    The speech begins `lead` input frames late, and goes `pace` times as fast as it was aligned.
    """
    moments = ((np.arange(steps) + 0.5) * subsampling - lead) * pace
    around = np.concatenate([[SILENCE_ID], labels, [SILENCE_ID]])
    return np.asarray(around[np.searchsorted(np.append(0, ends), moments, side="right")])


def read_examples(
    manifests: Sequence[Path], units: Units, config: Config, untranscribed: Path | None = None
) -> tuple[Examples, dict[str, str]]:
    """The usable examples, and for the others their reasons by id."""
    weights, hours = config.training.weights, config.training.hours
    if weights and len(weights) != len(manifests):
        raise UserError(
            f"training.weights has {len(weights)} numbers, for {len(manifests)} --train manifests."
        )
    if config.model.topology is Topology.HYBRID and units.kind is not UnitKind.PHONE:
        raise UserError(f"A hybrid head learns phones, and --lang has {units.kind} units.")
    examples = Examples()
    skipped: dict[str, str] = {}
    for corpus, manifest in enumerate(manifests):
        first, before = "", len(examples)
        for row in iter_manifest(manifest, MADE_BY_FEATURES):
            first, text = first or row.id, transcripts([row], manifest)[row.id]
            if row.features is not config.features:
                raise UserError(
                    f"{manifest}: the config needs {config.features} features, and {row.id} has "
                    f"{row.features or 'none that kasr knows'}. "
                    f"{MADE_BY_FEATURES} --type {config.features}"
                )
            if isinstance(example := example_of(row, text, units, config, corpus), str):
                skipped[row.id] = example
            else:
                examples.append(example)
        if len(examples) == before:
            raise UserError(
                f"No utterance of {manifest} can be trained on. "
                f"The first, {first}, is {skipped[first]}."
            )
    if untranscribed:
        if not config.distillation.weight:
            raise UserError("--untranscribed is for distillation, and the config has none.")
        for row in iter_manifest(untranscribed):
            # It shares the last manifest's weight. Without features, they are made as it is read.
            example = example_of(row._replace(text=None), "", units, config, len(manifests) - 1)
            if isinstance(example, str):
                skipped[row.id] = example
            else:
                examples.append(example)
    return _subset(examples, hours) if hours else examples, skipped


def example_of(
    row: CutRecord, text: str, units: Units, config: Config, corpus: int = 0
) -> Example | str:
    """Or else why the cut is none."""
    subsampling, longest = config.model.frontend.subsampling, config.training.max_utterance_seconds
    frames, ends = count_frames(round(row.duration * SAMPLE_RATE)), None
    if row.unreadable:
        return f"without audio: {row.unreadable}"
    if config.model.topology is Topology.CTC or row.text is None:
        encoded = units.encode(text)
        labels, needed = np.array(encoded, dtype=np.int32), frames_needed(encoded)
    elif aligned := read_alignment(row, units):
        (labels, ends), needed = aligned, 1
    else:
        return f"without an alignment of phones. {MADE_BY_ALIGN}"
    if frames // subsampling < needed:
        return (
            f"too short for its labels: they need {needed} output frames, "
            f"and it has {frames // subsampling}"
        )
    if row.duration > longest:
        return f"longer than training.max_utterance_seconds, {longest:g}"
    return Example(row, labels, frames, needed * subsampling, corpus, ends)


def _subset(examples: Examples, hours: float) -> Examples:
    """The same share of each manifest. The ids alone choose, so more hours hold the fewer."""
    share, kept = 3600 * hours / sum(examples.seconds), []
    for corpus in range(examples.corpora[-1] + 1):
        own = [at for at, number in enumerate(examples.corpora) if number == corpus]
        own.sort(key=lambda at: seed_of("subset", examples.id(at)))
        starts = list(accumulate((examples.seconds[at] for at in own), initial=0))
        kept += [at for at, start in zip(own, starts, strict=False) if start < share * starts[-1]]
    return Examples(examples[at] for at in kept)


def with_unknown_units(examples: Examples) -> list[str]:
    indices = range(len(examples))
    return [examples.id(at) for at in indices if UNKNOWN_ID in examples.labels(at).tolist()]
