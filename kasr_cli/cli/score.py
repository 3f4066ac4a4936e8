import json
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Json, Overwrite
from kasr_cli.corpora.manifest import MADE_BY_PREPARE, is_manifest
from kasr_cli.errors import UserError
from kasr_cli.files import check_output_file
from kasr_cli.outputs import Outputs, claim
from kasr_cli.text.marks import Side


def score(
    ref: Annotated[Path, Argument(metavar="REF", help="Kaldi text, or a cut manifest.")],
    hyp: Annotated[Path, Argument(metavar="HYP", help="Kaldi text: `id text` a line.")],
    as_json: Json = False,
    lang: Annotated[
        Path | None,
        Option("--lang", metavar="LANG", help="A lang or model folder, for the unit error rate."),
    ] = None,
    against: Annotated[
        Path | None, Option(metavar="HYP", help="Compare with this other system's, in pairs.")
    ] = None,
    details: Annotated[
        bool, Option("--details", help="Add rates by speaker and duration, and confusions.")
    ] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the JSON here too.")] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write a report with the errors.")
    ] = None,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write each utterance's counts.")
    ] = None,
    side: Annotated[Side, Option(help="Of (spelling)/(pronunciation).")] = Side.SPELLING,
    no_ids: Annotated[
        bool, Option("--no-ids", help="The lines have no ids, and are paired by their order.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Stage 7: CER, WER, sWER, and jamo and unit error rates, with their intervals."""
    from kasr_cli.corpora.references import read_references
    from kasr_cli.scoring.reports import html_page, is_report, table_lines, utterance_csv
    from kasr_cli.scoring.score import Score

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
        *(ref.with_name(x) for x in ("utt2spk", "utt2dur")),
        *(lang.glob("*") if lang else ()),
    ]
    # People add notes to a spreadsheet, so only its record can tell that it is unchanged.
    reports = {
        kind: Outputs(
            "score", [path], inputs, overwrite, partial(is_report, kind), recorded=kind == "csv"
        )
        for kind, path in {"json": out, "html": html, "csv": csv}.items()
        if path
    }
    for one in reports.values():
        check_output_file(one.main)
    with claim(*reports.values()):
        scored = Score(read_references(ref, side, no_ids), hyp, against, split_units)
        report = json.dumps(scored.as_json(details), indent=2, ensure_ascii=False)
        writers = {"json": lambda _: f"{report}\n", "html": html_page, "csv": utterance_csv}
        for kind, one in reports.items():
            one.write(writers[kind](scored))
    print(report if as_json else "\n".join(table_lines(scored, details)))
