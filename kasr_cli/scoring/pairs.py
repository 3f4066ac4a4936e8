"""Matching a file of hypotheses to its references."""

from pathlib import Path

from kasr_cli.console import log, some_of
from kasr_cli.errors import UserError
from kasr_cli.scoring.rates import MAX_CHARACTERS, scored_form
from kasr_cli.text.tables import read_table


def pair_up(references: dict[str, str], origin: Path, hypotheses: Path) -> list[tuple[str, str]]:
    """(reference, hypothesis) for every reference. One with no hypothesis is all deletions."""
    if not any(map(scored_form, references.values())):
        raise UserError(f"{origin} holds no reference text. Each line should be `id text`.")
    heard = read_table(hypotheses)
    for key, entry in heard.items():
        if key not in references:
            raise UserError(
                f"{hypotheses}:{entry.line}: the id {key} is not in {origin}. "
                "Each line should be `id text`, and both files should be of one split."
            )
    if missing := [key for key in references if key not in heard]:
        log.warning(
            "%s has no line for %s. Those references count as deleted.",
            hypotheses,
            some_of(missing),
        )
    pairs = [(text, heard[key].value if key in heard else "") for key, text in references.items()]
    for key, pair in zip(references, pairs, strict=True):
        for path, text in zip((origin, hypotheses), pair, strict=True):
            if len(text) > MAX_CHARACTERS:
                raise UserError(
                    f"{path}: the text of {key} is over the limit of {MAX_CHARACTERS:,} "
                    "characters. Cut it into utterances."
                )
    return pairs
