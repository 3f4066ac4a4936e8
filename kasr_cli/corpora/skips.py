"""The utterances that a stage cannot use: their list, and the share at which it gives up."""

import re
from collections import Counter
from collections.abc import Sequence

from kasr_cli.corpora.utterance import Skipped
from kasr_cli.errors import UserError
from kasr_cli.files import readable_name

USUAL_MOST_SKIPPED = 10.0  # percent
_REASONS_SHOWN = 4


def listing(skipped: Sequence[Skipped]) -> str:
    return "".join(f"{one.id} {readable_name(one.source)}: {one.reason}\n" for one in skipped)


def summary(skipped: Sequence[Skipped]) -> str:
    """The first of them, and how many have each of the commonest reasons."""
    one = min(skipped, key=lambda one: one.expected)
    first = f"{one.id} ({readable_name(one.source)}: {one.reason})"
    if len(skipped) == 1:
        return f"1 utterance, {first}."
    reasons = Counter(re.sub(r"[\d.]+ s\b", "N s", one.reason) for one in skipped)
    counts = "; ".join(f"{why} ({n:,})" for why, n in reasons.most_common(_REASONS_SHOWN))
    others = "; and other reasons" * (len(reasons) > _REASONS_SHOWN)
    return f"{len(skipped):,} utterances: {counts}{others}. The first is {first}."


def check_share(skipped: Sequence[Skipped], total: int, most: float, mend: str) -> None:
    if 2 * sum(one.expected for one in skipped) <= total:
        skipped = [one for one in skipped if not one.expected]
    if 100 * len(skipped) > most * total:
        raise UserError(
            f"{len(skipped) / total:.0%} of {total:,} cannot be used, over the limit of {most:g}%. "
            f"That is {summary(skipped)} {mend} To go on without them, and get their list, "
            "raise --max-skipped."
        )
