import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Json, check_not_input
from kasr_cli.corpora.manifest import MADE_BY_PREPARE, is_manifest, read_manifest, transcripts
from kasr_cli.errors import UserError
from kasr_cli.files import update_text
from kasr_cli.text.tables import read_table


def score(
    ref: Annotated[Path, Argument(metavar="REF", help="Kaldi text, or a cut manifest.")],
    hyp: Annotated[Path, Argument(metavar="HYP", help="Kaldi text: `id text` a line.")],
    as_json: Json = False,
    lang: Annotated[
        Path | None,
        Option("--lang", metavar="LANG", help="A lang or model folder, for the unit error rate."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the JSON here too.")] = None,
) -> None:
    """Stage 7: CER, WER, sWER, and jamo and unit error rates."""
    from kasr_cli.scoring.pairs import pair_up
    from kasr_cli.scoring.rates import MEASURES, count_errors

    if not ref.exists():
        raise UserError(f"{ref} is missing. {MADE_BY_PREPARE}")
    if not hyp.exists():
        raise UserError(f"{hyp} is missing. Stage 6 makes it: kasr decode MODEL CUTS HYP")
    if is_manifest(hyp):
        raise UserError(f"{hyp} is a manifest, so it can only be REF, which comes first.")
    if is_manifest(ref):
        references = transcripts(read_manifest(ref), ref)
    else:
        references = {key: entry.value for key, entry in read_table(ref).items()}
    split_units = None
    if lang:
        from kasr_cli.lang.folder import load_units

        split_units = load_units(lang).split

    counts = count_errors(pair_up(references, ref, hyp), split_units)
    if "uer" in counts and not counts["uer"].total:
        raise UserError(f"{ref} holds nothing that the units of {lang} spell. Leave --lang out.")
    report = json.dumps(
        {
            name: {"rate": count.rate, "errors": count.errors, "total": count.total}
            for name, count in counts.items()
        },
        indent=2,
    )
    if out:
        check_not_input(out, ref, hyp)
        update_text(out, report + "\n")
    if as_json:
        print(report)
        return
    print(f"{'':16}{'rate':>9}{'errors':>11}{'total':>11}")
    for name, count in counts.items():
        print(f"{MEASURES[name]:16}{count.rate:8.2f}%{count.errors:11,}{count.total:11,}")
