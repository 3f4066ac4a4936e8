from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Json, Overwrite
from kasr_cli.text.marks import Side


def score(
    ref: Annotated[
        Path, Argument(metavar="REF", help="References: Kaldi text, or a cut manifest.")
    ],
    hyp: Annotated[Path, Argument(metavar="HYP", help="Hypotheses: Kaldi text, `id text` a line.")],
    as_json: Json = False,
    lang: Annotated[
        Path | None,
        Option("--lang", metavar="LANG", help="A lang or model folder, for the unit error rate."),
    ] = None,
    against: Annotated[
        Path | None, Option(metavar="HYP", help="Paired significance test against this system.")
    ] = None,
    details: Annotated[
        bool, Option("--details", help="Add rates by speaker and duration, and confusions.")
    ] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the JSON here too.")] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write a report with the errors.")
    ] = None,
    no_audio: Annotated[
        bool, Option("--no-audio", help="Leave a manifest's audio out of the report.")
    ] = False,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write each utterance's counts.")
    ] = None,
    side: Annotated[Side, Option(help="Of (spelling)/(pronunciation).")] = Side.SPELLING,
    no_ids: Annotated[
        bool, Option("--no-ids", help="The lines have no ids, and are paired by their order.")
    ] = False,
    equivalents: Annotated[
        Path | None, Option(metavar="FILE", help="Spellings that count as equal: 오케이, OK")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 7: CER, WER, sWER, and jamo and unit error rates, with confidence intervals."""
    from kasr_cli.scoring.reports import json_report, table_lines
    from kasr_cli.stages.score import score_files

    reports = {"json": out, "html": html, "csv": csv}
    scored = score_files(
        ref,
        hyp,
        against=against,
        lang=lang,
        side=side,
        no_ids=no_ids,
        equivalents=equivalents,
        audio=not no_audio,
        details=details,
        reports=reports,
        overwrite=overwrite,
    )
    print(
        json_report(scored, details).rstrip()
        if as_json
        else "\n".join(table_lines(scored, details))
    )
