"""Keeping dev and test sentences out of a language model's text."""

from collections import defaultdict
from collections.abc import Iterable

from kasr_cli.text.normalize import label_text
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError

# A shorter sentence, such as 그렇습니다, is part of any number of others.
_TELLING_LETTERS = 10
_ONE_SCRIPT = 0.9  # the share of held-out sentences past which too little is left


class HeldOut:
    """Sentences, whatever their spaces and case. A long one is found inside other text too."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._whole = {self._gist(label_text(line)) for line in lines}
        self._by_beginning = defaultdict(list)
        for gist in self._whole:
            if len(gist) >= _TELLING_LETTERS:
                self._by_beginning[gist[:_TELLING_LETTERS]].append(gist)

    @staticmethod
    def _gist(text: str) -> str:
        return text.replace(" ", "").casefold()

    def is_in(self, text: str) -> bool:
        gist = self._gist(text)
        pieces = (
            gist[at : at + _TELLING_LETTERS] for at in range(len(gist) - _TELLING_LETTERS + 1)
        )
        begun = self._by_beginning.keys() & pieces if self._by_beginning else ()
        return gist in self._whole or any(
            sentence in gist for piece in begun for sentence in self._by_beginning[piece]
        )


def sentences_of(
    texts: Iterable[tuple[Iterable[str], bool]], held_out: Iterable[str]
) -> list[list[str]]:
    """Each text's: normalised, and without any that holds a held-out sentence.

    Each text comes with whether it is a training manifest's.
    """
    banned = HeldOut(held_out)
    read = [
        ([(x, banned.is_in(x)) for x in filter(None, map(label_text, lines))], is_training)
        for lines, is_training in texts
    ]
    total = sum(len(lines) for lines, _ in read)
    script = sum(is_banned for lines, is_training in read if is_training for _, is_banned in lines)
    is_one_script = script > _ONE_SCRIPT * total
    kept = [
        [x for x, is_banned in lines if not is_banned or (is_training and is_one_script)]
        for lines, is_training in read
    ]
    if is_one_script:
        log.warning(
            f"{script:,} of the {total:,} sentences are held out too, as when every "
            "speaker reads the same script. The language model keeps them, since little else is "
            "left. So dev and test scores tell how well this script is recognised in new voices, "
            "and are optimistic for any other sentence. For a fair score, add other text."
        )
    if left_out := total - sum(map(len, kept)):
        log.info(f"{left_out:,} lines have held-out sentences, and are left out.")
    if not any(kept):
        raise UserError("The texts have no sentence to learn from.")
    return kept
