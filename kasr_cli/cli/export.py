from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Overwrite, chunk_option
from kasr_cli.cli.search_options import Beam, Graph, LengthBonus, LmWeight
from kasr_cli.search.options import SearchOptions


def export(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model folder, such as EXP/model.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The export folder to write.")],
    int8: Annotated[bool, Option("--int8", help="Quantise to int8: smaller and faster.")] = False,
    offline: Annotated[
        bool,
        Option("--offline", help="Export a streaming model for sherpa-onnx's OfflineRecognizer."),
    ] = False,
    ctc: Annotated[
        bool, Option("--ctc", help="Only the CTC head of a Transducer or attention model.")
    ] = False,
    chunk_ms: Annotated[
        int | None, chunk_option("Chunk size for streaming.  [default: 320]")
    ] = None,
    lm: Annotated[
        Path | None,
        Option("--lm", metavar="FILE", help="A language model for the export to hold."),
    ] = None,
    graph: Graph = None,
    lm_weight: LmWeight = None,
    length_bonus: LengthBonus = None,
    beam: Beam = None,
    dev: Annotated[
        Path | None,
        Option(
            metavar="CUTS", help="Keep layers in float until int8 costs at most 1 point of CER."
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 8: write a model as ONNX, for sherpa-onnx and for kasr without torch."""
    from kasr_cli.stages.export import make_export

    search = SearchOptions(
        beam=beam, lm=lm, lm_weight=lm_weight, length_bonus=length_bonus, graph=graph
    )
    make_export(
        model,
        out,
        search.settled(),
        int8=int8,
        offline=offline,
        ctc=ctc,
        chunk_ms=chunk_ms,
        dev=dev,
        overwrite=overwrite,
    )
