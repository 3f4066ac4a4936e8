"""Stage 7: score a file of hypotheses against its references, and write the reports."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from kasr_cli.manifests.manifest import (
    MADE_BY_PREPARE,
    CutRecord,
    agreement_note,
    is_manifest,
    read_manifest,
    transcripts,
)
from kasr_cli.scoring.references import References
from kasr_cli.scoring.reports import html_page, is_report, json_report, utterance_csv
from kasr_cli.scoring.score import Score
from kasr_cli.text.marks import Side
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import check_output_file
from kasr_cli.utils.outputs import Outputs, claim


def score_files(
    ref: Path,
    hyp: Path,
    *,
    against: Path | None,
    lang: Path | None,
    side: Side,
    no_ids: bool,
    equivalents: Path | None,
    audio: bool,
    details: bool,
    reports: Mapping[str, Path | None],
    overwrite: bool,
) -> Score:
    """Also writes the `reports` that have a path: json, html and csv."""
    if not ref.exists():
        raise UserError(f"{ref} is missing. {MADE_BY_PREPARE}")
    for path in filter(None, [hyp, against]):
        if not path.exists():
            raise UserError(f"{path} is missing. Stage 6 makes it: kasr decode MODEL CUTS HYP")
        if is_manifest(path):
            raise UserError(f"{path} is a manifest, so it can only be REF, which comes first.")
    split_units = None
    if lang:
        from kasr_cli.lang.folder import load_units

        split_units = load_units(lang).split

    inputs = [
        ref,
        hyp,
        against,
        equivalents,
        *(ref.with_name(x) for x in ("utt2spk", "utt2dur")),
        *(lang.glob("*") if lang else ()),
    ]
    # People add notes to a spreadsheet, so only its record can tell that it is unchanged.
    outputs = {
        kind: Outputs(
            "score",
            [path],
            inputs,
            overwrite,
            is_ours=partial(is_report, kind),
            recorded=kind == "csv",
        )
        for kind, path in reports.items()
        if path
    }
    for one in outputs.values():
        check_output_file(one.main)
    with claim(*outputs.values()):
        references, rows = _read_references(ref, side, no_ids)
        scored = Score(references, hyp, against, split_units, equivalents)
        writers: dict[str, Callable[[Score], str]] = {
            "json": partial(json_report, details=details),
            "html": partial(html_page, clips=partial(_clips, rows) if audio and rows else None),
            "csv": utterance_csv,
        }
        for kind, one in outputs.items():
            one.write(writers[kind](scored))
    return scored


def _clips(rows: Sequence[CutRecord], indices: list[int]) -> dict[int, str]:
    from kasr_cli.stages.score_audio import audio_clips

    return audio_clips(rows, indices)


def _read_references(path: Path, side: Side, no_ids: bool) -> tuple[References, list[CutRecord]]:
    """And their cuts, if it is a manifest."""
    if not is_manifest(path):
        return (References.read_lines if no_ids else References.read)(path, side), []
    if no_ids:
        raise UserError(f"--no-ids is for two text files, and {path} is a manifest.")
    return references_of(rows := read_manifest(path, text_only=True), path, side), rows


def references_of(rows: Sequence[CutRecord], path: Path, side: Side = Side.SPELLING) -> References:
    speakers = {row.id: str(row.speaker) for row in rows if row.speaker is not None}
    seconds = {row.id: row.duration for row in rows if not row.unreadable}
    known = References.of(path, transcripts(rows, path), speakers, seconds, side)
    return replace(known, note=agreement_note(rows))
