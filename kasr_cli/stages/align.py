"""`kasr align`: forced alignment of a manifest, with a score for each transcript."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.lang.folder import UNIT_FILES, load_units
from kasr_cli.lang.kinds import Topology
from kasr_cli.lang.units import LEXICON, Units
from kasr_cli.manifests.alignments import SCORE, ctm_lines, with_alignment, write_textgrid
from kasr_cli.manifests.cuts import feature_sources, load_features
from kasr_cli.manifests.manifest import (
    MADE_BY_PREPARE,
    CutRecord,
    Fields,
    files_of_cuts,
    read_manifest,
    transcripts,
    write_manifest,
)
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.runtime.network import Network, batches_by_duration
from kasr_cli.search.alignment import force_align
from kasr_cli.search.ctc import CtcGreedySearch
from kasr_cli.stages.shards import read_cuts_for
from kasr_cli.stages.staleness import made_from
from kasr_cli.utils.console import first_few, log, progress
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import (
    atomic_folder,
    check_output_file,
    content_hash,
    holds_text,
    write_text,
)
from kasr_cli.utils.outputs import Outputs, claim
from kasr_cli.utils.sheets import as_csv
from kasr_cli.utils.stamps import Stamp, has_stamp

_CUTS_AT_ONCE = 512
_SCORE_COLUMNS = ("id", "score", "transcript", "heard")
_Ranked = tuple[str, float | None, str | None, str]  # id, score, transcript, hypothesis


def scores_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.scores.csv")


def align_cuts(
    model: ModelFolder,
    cuts: Path,
    out: Path,
    lang: Path | None,
    *,
    ctm: Path | None = None,
    textgrids: Path | None = None,
    threads: int | None = None,
    overwrite: bool | None = None,
) -> None:
    scores = scores_file(out)
    if ctm and ctm.resolve() in (out.resolve(), scores.resolve()):
        raise UserError(f"{ctm} is named for two outputs. Give each its own file.")
    if textgrids and any(
        x.resolve().is_relative_to(textgrids.resolve()) for x in (out, ctm or out)
    ):
        raise UserError(f"{textgrids} is for the TextGrids alone. Name a folder of their own.")
    rows = read_cuts_for(out, cuts, MADE_BY_PREPARE)
    transcripts(rows, cuts)
    sources = [*model.files, *([lang / LEXICON] if lang else [])]

    def inputs() -> Iterable[Path]:
        return chain([cuts, *sources], (lang / x for x in UNIT_FILES if lang), files_of_cuts(rows))

    def is_earlier_ctm(path: Path) -> bool:
        return has_stamp(out) and out.exists() and holds_text(path, _ctm_of(out))

    others = []
    if ctm:
        check_output_file(ctm)
        others.append(Outputs("align --ctm", [ctm], inputs(), overwrite, is_ours=is_earlier_ctm))
    if textgrids:  # Even kasr's own stay, since they may have been corrected in Praat.
        others.append(Outputs("align", [textgrids.resolve()], recorded=False))
    stamped = chain(map(content_hash, sources), feature_sources(rows, model.features))
    stamp = Stamp(Outputs("align", [out, scores], inputs(), overwrite), stamped)
    ranked: list[_Ranked] = []
    with claim(*others):
        with stamp.making(made_from("align", out, [cuts])) as draft:
            if draft:
                write_manifest(
                    draft / out.name, _aligned(*_load(model, lang, threads), rows, ranked)
                )
                ranked.sort(key=lambda row: -math.inf if row[1] is None else row[1])
                write_text(draft / scores.name, as_csv(_SCORE_COLUMNS, ranked))
        if ctm:
            others[0].write(_ctm_of(out))
        if textgrids:
            _write_textgrids(out, textgrids.resolve())
    if ranked:
        log.info(f"{out}: {len(rows):,} cuts. {scores} lists them, the worst first.")
    if failed := [name for name, score, *_ in ranked if score is None]:
        log.warning(f"No alignment for {first_few(failed)}: the audio is too short for the text.")


def _load(model: ModelFolder, lang: Path | None, threads: int | None) -> tuple[Network, Units]:
    network, units = model.load_network(threads)
    if not network.heads.ctc or network.heads.topology is not Topology.CTC:
        raise UserError(
            f"{model.path} has no CTC head, which aligning needs. Give a model with one."
        )
    if lang:
        symbols, units = units.symbols, load_units(lang)
        if units.symbols != symbols:
            raise UserError(
                f"{lang} has other units than {model.path}. Give the one it was trained with."
            )
    return network, units


def _aligned(
    network: Network, units: Units, rows: Sequence[CutRecord], ranked: list[_Ranked]
) -> Iterator[Fields]:
    """In the manifest's order. Each cut's line of the ranking is added to `ranked`."""
    ctc = network.heads.ctc
    assert ctc
    with progress("Aligning", len(rows)) as advance:
        for start in range(0, len(rows), _CUTS_AT_ONCE):
            some, cuts = rows[start : start + _CUTS_AT_ONCE], {}
            for batch in batches_by_duration([row.duration for row in some], network.batch_seconds):
                features = [load_features(some[at], network.features) for at in batch]
                for at, utterance_features, frames in zip(
                    batch, features, network.encode(features), strict=True
                ):
                    row, log_probs, search = some[at], ctc(frames), CtcGreedySearch(np.asarray)
                    steps = network.frame_ms // FRAME_MS
                    found = force_align(
                        log_probs, row.text or "", units, steps, len(utterance_features)
                    )
                    cuts[at] = cut = with_alignment(
                        row.fields(), found, units.kind, len(utterance_features)
                    )
                    search.advance(log_probs)
                    text = units.decode(search.hypotheses()[0].labels)
                    ranked.append((row.id, cut["custom"][SCORE], row.text, text))
                advance(len(batch))
            yield from (cuts[at] for at in range(len(some)))


def _ctm_of(aligned: Path) -> str:
    lines = [line for row in read_manifest(aligned) for line in ctm_lines(row.fields())]
    # In the order that sclite needs.
    lines.sort(key=lambda line: (line.split()[:2], float(line.split()[2])))
    return "".join(lines)


def _write_textgrids(aligned: Path, folder: Path) -> None:
    with atomic_folder(folder) as draft:
        for row in read_manifest(aligned):
            write_textgrid(row.fields(), draft)
