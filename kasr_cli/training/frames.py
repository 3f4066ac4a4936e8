"""A hybrid model's targets: the phone of each frame, from a cut's alignment."""

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT
from kasr_cli.corpora.manifest import Row
from kasr_cli.errors import UserError
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import SILENCE, SILENCE_ID, UNKNOWN_ID, Units

MADE_BY_ALIGN = "A model of phones gives one: kasr align MODEL CUTS OUT_CUTS"


def _label_of(symbol: str, units: Units) -> int:
    if symbol == SILENCE:
        return SILENCE_ID
    return UNKNOWN_ID if symbol[0] == "[" else units.ids[symbol]  # a word with no pronunciation


def read_alignment(row: Row, units: Units) -> tuple[np.ndarray, np.ndarray] | None:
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
