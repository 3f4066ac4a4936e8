"""`kasr align`: from a model and a manifest to a manifest with alignments and their scores."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from kasr_cli.aligning.forced import force
from kasr_cli.aligning.formats import SCORE, ctm_lines, with_alignment, write_textgrid
from kasr_cli.api import feature_kind_of, files_of, open_network
from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.console import log, progress, some_of
from kasr_cli.corpora.cuts import feature_sources, load_features
from kasr_cli.corpora.layout import Fields
from kasr_cli.corpora.manifest import Row, files_of_cuts, read_manifest, write_manifest
from kasr_cli.corpora.staleness import made_from
from kasr_cli.errors import UserError
from kasr_cli.files import atomic_folder, content_hash, write_text
from kasr_cli.lang.folder import load_units
from kasr_cli.lang.kinds import Topology
from kasr_cli.lang.phones import LEXICON
from kasr_cli.lang.units import Units
from kasr_cli.outputs import Outputs
from kasr_cli.runtime.network import Network, batches_by_duration
from kasr_cli.search.ctc import CtcGreedySearch
from kasr_cli.stamps import Stamp
from kasr_cli.text.sheets import as_csv

_CUTS_AT_ONCE = 512
_Ranked = tuple[str, float | None, str | None, str]  # id, score, transcript, what was heard


def scores_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.scores.csv")


def align_cuts(
    model: Path,
    cuts: Path,
    rows: Sequence[Row],
    out: Path,
    lang: Path | None,
    threads: int | None = None,
    overwrite: bool | None = None,
) -> None:
    sources = [*files_of(model), *([lang / LEXICON] if lang else [])]
    features = feature_sources(rows, feature_kind_of(model))
    scores, record = scores_file(out), made_from("align", out, [cuts])
    outputs = Outputs(
        "align", [out, scores], chain([cuts, *sources], files_of_cuts(rows)), overwrite
    )
    ranked: list[_Ranked] = []
    with Stamp(outputs, chain(map(content_hash, sources), features)).making(record) as draft:
        if not draft:
            return
        write_manifest(draft / out.name, _aligned(*_open(model, lang, threads), rows, ranked))
        ranked.sort(key=lambda row: -math.inf if row[1] is None else row[1])
        write_text(draft / scores.name, as_csv(["id", "score", "transcript", "heard"], ranked))
    log.info(f"{out}: {len(rows):,} cuts. {scores} lists them, the worst first.")
    if failed := [name for name, score, *_ in ranked if score is None]:
        log.warning(f"No alignment for {some_of(failed)}: the audio is too short for the text.")


def _open(model: Path, lang: Path | None, threads: int | None) -> tuple[Network, Units]:
    network, units = open_network(model, threads)
    if not network.heads.ctc or network.heads.topology is not Topology.CTC:
        raise UserError(f"{model} has no CTC head, which aligning needs. Give a model with one.")
    if lang:
        symbols, units = units.symbols, load_units(lang)
        if units.symbols != symbols:
            raise UserError(
                f"{lang} has other units than {model}. Give the one it was trained with."
            )
    return network, units


def _aligned(
    network: Network, units: Units, rows: Sequence[Row], ranked: list[_Ranked]
) -> Iterator[Fields]:
    """In the manifest's order. Each cut's line of the ranking is added to `ranked`."""
    ctc = network.heads.ctc
    assert ctc
    with progress("Aligning", len(rows)) as advance:
        for start in range(0, len(rows), _CUTS_AT_ONCE):
            some, cuts = rows[start : start + _CUTS_AT_ONCE], {}
            for batch in batches_by_duration([row.duration for row in some]):
                features = [load_features(some[at], network.features) for at in batch]
                for at, heard, frames in zip(
                    batch, features, network.encode(features), strict=True
                ):
                    row, search = some[at], CtcGreedySearch(ctc)
                    steps = network.frame_ms // FRAME_MS
                    found = force(ctc(frames), row.text or "", units, steps, len(heard))
                    cuts[at] = cut = with_alignment(row.fields(), found, units.kind, len(heard))
                    search.advance(frames)
                    text = units.decode(search.hypotheses()[0].labels)
                    ranked.append((row.id, cut["custom"][SCORE], row.text, text))
                advance(len(batch))
            yield from (cuts[at] for at in range(len(some)))


def ctm_of(aligned: Path) -> str:
    lines = [line for row in read_manifest(aligned) for line in ctm_lines(row.fields())]
    # In the order that sclite needs.
    lines.sort(key=lambda line: (line.split()[:2], float(line.split()[2])))
    return "".join(lines)


def write_textgrids(aligned: Path, folder: Path) -> None:
    with atomic_folder(folder) as draft:
        for row in read_manifest(aligned):
            write_textgrid(row.fields(), draft)
