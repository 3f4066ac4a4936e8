import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from kasr_cli.cli import g2p_training
from kasr_cli.cli.options import Json
from kasr_cli.g2p.kinds import DEFAULT_BEAM, Language, Target
from kasr_cli.g2p.notation import Notation
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import input_batches

if TYPE_CHECKING:
    from kasr_cli.g2p.converter import Converter
    from kasr_cli.g2p.lines import PronouncedLine

g2p = Typer(no_args_is_help=True, help="From spelling to pronunciation.")

Models = Annotated[
    list[Path] | None,
    Option("--model", metavar="DIR", help="A G2P model or export. Several make an ensemble."),
]
Shipped = Annotated[
    Language | None, Option("--language", help="Which of kasr's own models.  [default: ko]")
]
RulesOnly = Annotated[bool, Option("--rules-only", help="Korean, with no model.")]
Beam = Annotated[int, Option(min=1, max=256, metavar="N", help="Beam size, for a model of phones.")]


def _chosen(
    models: list[Path] | None, language: Language | None, rules_only: bool
) -> "Converter | None":
    from kasr_cli.g2p.exported import shipped_student
    from kasr_cli.g2p_training.loading import load_g2p

    if bool(models) + bool(language) + rules_only > 1 and (models or language is Language.ENGLISH):
        raise UserError("Give only one of --model, --language and --rules-only.")
    if rules_only:
        return None
    return load_g2p(models) if models else shipped_student(language or Language.KOREAN)


@g2p.command()
def convert(
    notation: Annotated[
        Notation | None, Option("--format", help="How to write Korean.  [default: hangul]")
    ] = None,
    variants: Annotated[
        bool, Option("--variants", help="Add the permitted variants, with | between them.")
    ] = False,
    models: Models = None,
    language: Shipped = None,
    rules_only: RulesOnly = False,
    beam: Beam = DEFAULT_BEAM,
) -> None:
    """Pronounce text: a line in, a line out."""
    from kasr_cli.g2p.lines import korean_lines, lines_in_phones

    model = _chosen(models, language, rules_only)
    say: Callable[[Sequence[str]], list[PronouncedLine]]
    if model and model.symbols.target is Target.PHONES:
        if variants or notation not in (None, Notation.PHONES):
            raise UserError("This model writes its table's phones. Drop --format and --variants.")
        say = partial(lines_in_phones, model=model, beam=beam)
    else:
        notation = notation or Notation.HANGUL
        say = partial(korean_lines, student=model, notation=notation, with_variants=variants)
    unknown: dict[str, None] = {}
    for lines in input_batches():
        for prons in say(lines):
            unknown |= dict.fromkeys(prons.unknown)
            print("|".join(prons.pronunciations))
    if unknown:
        log.warning("Left as written, with no pronunciation: %s.", first_few(list(unknown), 10))


g2p.command()(g2p_training.train)
g2p.command()(g2p_training.distill)


@g2p.command()
def score(
    reference: Annotated[Path, Argument(metavar="REF", help="Words and all their pronunciations.")],
    hypothesis: Annotated[
        Path | None, Argument(metavar="[HYP]", help="A table to score. Without it, a model's.")
    ] = None,
    models: Models = None,
    language: Shipped = None,
    rules_only: RulesOnly = False,
    beam: Beam = DEFAULT_BEAM,
    as_json: Json = False,
) -> None:
    """Word and phone error rates. A word is right if it matches any of its references."""
    from kasr_cli.g2p.lines import pronounce_entries
    from kasr_cli.g2p.rates import check_same_phones, error_rates
    from kasr_cli.g2p.table import read_table

    references = read_table(reference)
    if hypothesis and (models or language or rules_only):
        raise UserError("Give HYP or a model to score, not both.")
    if hypothesis:
        prons = {word: first for word, (first, *_) in read_table(hypothesis).items()}
    else:
        prons = pronounce_entries(list(references), _chosen(models, language, rules_only), beam)
    check_same_phones(references, prons, reference)
    if missing := [word for word in references if word not in prons]:
        log.warning("With no pronunciation, and so wrong: %s.", first_few(missing))
    rates = error_rates(references, prons)
    facts = {
        "wer": {"rate": round(rates.wer, 2), "errors": rates.wrong_words, "total": rates.words},
        "per": {"rate": round(rates.per, 2), "errors": rates.phone_errors, "total": rates.phones},
    }
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    for name, count in facts.items():
        print("{} {rate:.2f}% ({errors:,} of {total:,})".format(name.upper(), **count))


g2p.command()(g2p_training.export)
