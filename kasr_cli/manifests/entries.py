"""Cuts as lhotse writes them. Making lhotse's objects would take most of stage 1's time."""

from pathlib import Path

import numpy as np

from kasr_cli.audio.features import HOP
from kasr_cli.audio.loading import SAMPLE_RATE, is_headerless, write_flac
from kasr_cli.manifests.manifest import LABELLED_BY, UNREADABLE, Fields
from kasr_cli.manifests.storage import pcm_command


def mono_recording(name: str, path: Path, samples: int) -> Fields:
    """The manifest's entry for a 16 kHz mono file."""
    kind, source = (
        ("command", pcm_command(path, samples)) if is_headerless(path) else ("file", path)
    )
    return {
        "id": name,
        "sources": [{"type": kind, "channels": [0], "source": str(source)}],
        "sampling_rate": SAMPLE_RATE,
        "num_samples": samples,
        "duration": samples / SAMPLE_RATE,
        "channel_ids": [0],
    }


def mono_cut(
    name: str,
    recording: Fields,
    start: float,
    duration: float,
    text: str | None,
    speaker: str | None,
) -> Fields:
    supervision = {
        "id": name,
        "recording_id": recording["id"],
        "start": 0,
        "duration": duration,
        "channel": 0,
        "text": text,
        "language": "Korean",
        "speaker": speaker,
    }
    return {
        "id": name,
        "start": start,
        "duration": duration,
        "channel": 0,
        "supervisions": [{key: value for key, value in supervision.items() if value is not None}],
        "recording": recording,
        "type": "MonoCut",
    }


def labelled_by(model: str | None) -> Fields:
    """The part of a cut's `custom` that marks it as model-labelled."""
    return {LABELLED_BY: model} if model else {}


def placeholder_cut(
    name: str, text: str | None, speaker: str | None, reason: str, store: Path
) -> Fields:
    """For an utterance without usable audio: a frame of silence, so that its text is scored."""
    if not (path := store / "silence.flac").exists():
        write_flac(path, np.zeros(HOP))
    cut = mono_cut(name, mono_recording(name, path, HOP), 0.0, HOP / SAMPLE_RATE, text, speaker)
    return cut | {"custom": {UNREADABLE: reason}}
