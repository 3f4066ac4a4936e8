"""Matching a file of hypotheses to its references."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from kasr_cli.scoring.rates import scored_form
from kasr_cli.text.marks import HOW_TO_PAIR, Side, UnbalancedBrackets, without_marks
from kasr_cli.text.normalize import MAX_CHARACTERS, plain_forms
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import read_lines
from kasr_cli.utils.stamps import has_stamp
from kasr_cli.utils.tables import read_table, read_transcripts

_WORD = re.compile(r"""["'“‘(]*\d*[가-힣]+[.,?!…"'”’)]*""")
_NO_IDS = "To pair lines by their order, add --no-ids."


def _unmarked(texts: dict[str, str], origin: Path, side: Side) -> list[str]:
    unmarked = []
    for key, text in texts.items():
        if len(text) > MAX_CHARACTERS:
            raise UserError(
                f"{origin}: the text of {key} is over the limit of {MAX_CHARACTERS:,} "
                "characters. Cut it into utterances."
            )
        try:
            unmarked.append(without_marks(text, side))
        except UnbalancedBrackets as error:
            raise UserError(f"{origin}: in the text of {key}, {error}. {HOW_TO_PAIR}") from None
    return unmarked


def _numbered(path: Path) -> dict[str, str]:
    """A blank line is an empty text, except at the end."""
    lines = "\n".join(read_lines(path)).rstrip().split("\n")
    return {str(number): line for number, line in enumerate(lines, start=1)}


def _are_words(firsts: Sequence[str], rests: Sequence[str]) -> bool:
    """Whether what stands for the ids is rather the start of each sentence."""
    if len(firsts) > 1 and len({first.lstrip("0123456789") for first in firsts}) == 1:
        return False  # 1번, 2번
    if words := sum(map(bool, map(_WORD.fullmatch, firsts))):
        return 2 * words > len(firsts) or not any(
            re.search(r"[\d_]", x) for x in firsts if x.isascii()
        )
    is_english = all(x.isalpha() for x in firsts) and "".join([*firsts, *rests]).isascii()
    return is_english and any(len(x) > 2 for x in firsts) and any(rests)


@dataclass
class References:
    origin: Path
    ids: list[str]
    texts: list[str]
    """As written, without a corpus's marks."""
    speakers: Sequence[str | None]
    durations: Sequence[float | None]
    side: Side = Side.SPELLING
    by_line: bool = False
    """The files have no ids, and lines are paired by their order."""
    may_lack_ids: bool = False
    note: str = ""
    """What every report must say of them."""

    @classmethod
    def of(
        cls,
        origin: Path,
        texts: dict[str, str],
        speakers: dict[str, str],
        seconds: dict[str, float],
        side: Side,
    ) -> Self:
        if not any(map(scored_form, unmarked := _unmarked(texts, origin, side))):
            raise UserError(f"{origin} holds no reference text. Each line should be `id text`.")
        ids = list(texts)
        return cls(
            origin, ids, unmarked, list(map(speakers.get, ids)), list(map(seconds.get, ids)), side
        )

    @classmethod
    def read_lines(cls, path: Path, side: Side) -> Self:
        return replace(cls.of(path, _numbered(path), {}, {}, side), by_line=True)

    @classmethod
    def read(cls, path: Path, side: Side) -> Self:
        """A Kaldi data folder's `text` comes with its speakers and durations."""

        def beside(name: str) -> dict[str, str]:
            if path.name != "text" or not (other := path.with_name(name)).is_file():
                return {}
            try:
                return {key: entry.value for key, entry in read_table(other).items() if entry.value}
            except UserError as error:
                log.warning("%s The rates need no %s, and it is left out.", error, name)
                return {}

        texts = {key: entry.value for key, entry in read_transcripts(path).items()}
        times = beside("utt2dur").items()
        seconds = {key: float(time) for key, time in times if time.replace(".", "", 1).isdecimal()}
        references = cls.of(path, texts, beside("utt2spk"), seconds, side)
        if _are_words(list(texts), list(texts.values())) and not beside("wav.scp"):
            # A tab or a header marks them as ids.
            starts = [line.lstrip().partition(" ")[0] for line in read_lines(path)]
            references.may_lack_ids = set(texts) <= set(map(plain_forms, starts)) | set(starts)
        return references

    def hypotheses(self, path: Path) -> list[str]:
        """One for each reference. A missing one is all deletions."""
        if self.by_line:
            return self._hypotheses_by_line(path)
        hyps, known = read_transcripts(path), set(self.ids)
        is_shuffled = hyps.keys() == known and list(hyps) != self.ids
        if self.may_lack_ids and not (is_shuffled or has_stamp(path)):
            raise UserError(
                f"The lines of {self.origin} seem to begin with words, such as {self.ids[0]}, and "
                f"not with ids. {_NO_IDS} If those are ids, put a tab after each."
            )
        for key, entry in hyps.items():
            if key not in known:
                raise UserError(
                    f"{path}:{entry.line}: the id {key} is not in {self.origin}. "
                    "Each line should be `id text`, and both files should be of one split. "
                    + _NO_IDS
                )
        if missing := [key for key in self.ids if key not in hyps]:
            log.warning(
                f"{path} has no line for {first_few(missing)}. Those references count as deleted."
            )
        return _unmarked(
            {key: hyps[key].value if key in hyps else "" for key in self.ids}, path, self.side
        )

    def _hypotheses_by_line(self, path: Path) -> list[str]:
        count = len(read_lines(path))
        if len(lines := _numbered(path)) > len(self.ids) or count < len(self.ids):
            raise UserError(
                f"{path} has {count:,} lines, and {self.origin} has {len(self.ids):,}. "
                "With --no-ids, each reference needs a line, which may be blank."
            )
        return _unmarked({key: lines.get(key, "") for key in self.ids}, path, self.side)
