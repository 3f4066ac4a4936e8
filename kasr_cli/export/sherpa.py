"""What an export holds for sherpa-onnx, beside its graphs."""

import shutil
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from kasr_cli.export.ctc_graph import write_ctc_graph
from kasr_cli.export.hangul_fst import write_hangul_fst
from kasr_cli.lang.arpa import open_lm
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import WORD_START, Units
from kasr_cli.runtime.export_folder import (
    BPE_VOCAB,
    CTC_GRAPH,
    HANGUL_FST,
    README,
    WRITTEN_FST,
    ExportDescription,
    ExportKind,
)
from kasr_cli.search.options import SearchOptions
from kasr_cli.text.written import GRAMMAR
from kasr_cli.utils.files import write_text

_TAIL_MS = 340  # of silence past a chunk, to bring out the last syllable
_MAX_ACTIVE = 200


def write_sherpa_files(
    out: Path, description: ExportDescription, units: Units, search: SearchOptions
) -> None:
    is_transducer = description.type is ExportKind.STREAMING_TRANSDUCER
    if units.kind is UnitKind.JAMO:
        write_hangul_fst(out / HANGUL_FST)
    shutil.copyfile(GRAMMAR, out / WRITTEN_FST)
    if units.kind is UnitKind.BPE and is_transducer:
        # sherpa-onnx picks the pieces whose scores sum highest. The fewest pieces, and of those the
        # earliest merges, are nearly always what BPE picks.
        scores = (f"{piece}\t{-1 - i / len(units) / 4:.6f}\n" for piece, i in units.ids.items())
        write_text(out / BPE_VOCAB, "".join(scores))
    lm = open_lm(search.lm) if search.lm else None
    is_ctc = description.type is ExportKind.STREAMING_CTC
    # Another tool's model may have another space, or none, and the graph would then drop ours.
    has_space = lm and any(token.startswith(WORD_START) for token in lm.tokens)
    if lm and is_ctc and has_space and lm.kind is units.kind.token_kind:
        write_ctc_graph(lm.ngrams, units, *search.weights, out / CTC_GRAPH)
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    text = pages.get_template("sherpa.md.jinja").render(
        export=description,
        units=units.kind,
        transducer=is_transducer,
        graph=(out / CTC_GRAPH).exists(),
        max_active=_MAX_ACTIVE,
        credit=lm and lm.ngrams.credit,
        tail_ms=(description.chunk_ms or 0) + _TAIL_MS,
    )
    write_text(out / README, text)
