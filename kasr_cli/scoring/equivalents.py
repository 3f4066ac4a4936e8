"""A team's own spellings that count as the same: 오케이 and OK."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from rapidfuzz.distance import Levenshtein

from kasr_cli.scoring.rates import Texts, scored_form, spoken_form
from kasr_cli.text.normalize import plain_forms
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import filled_lines, read_lines
from kasr_cli.utils.sheets import cells_of

_SEPARATORS = "\t|;,"


def _pattern(spellings: Iterable[str]) -> re.Pattern[str]:
    """In any spacing, and not inside a longer number or Latin word."""
    ways = []
    for spelling in sorted(spellings, key=lambda one: (-len(one), one)):
        before, after = (end.isascii() for end in (spelling[0], spelling[-1]))
        letters = " ?".join(map(re.escape, spelling.replace(" ", "")))
        ways.append("(?<![a-z0-9])" * before + letters + "(?![a-z0-9])" * after)
    return re.compile("|".join(ways))


class Equivalents:
    def __init__(self, groups: Iterable[Iterable[str]]) -> None:
        joined: dict[str, set[str]] = {}
        for group in groups:
            forms = {form(one) for one in group for form in (scored_form, spoken_form)}
            # Lines that share a spelling are one group.
            forms = forms.union(*(joined.get(form, ()) for form in forms))
            joined |= dict.fromkeys(forms, forms)
        self._groups = {form.replace(" ", ""): frozenset(group) for form, group in joined.items()}
        self._any = _pattern(joined)
        self._patterns = {group: _pattern(group) for group in self._groups.values()}

    @classmethod
    def read(cls, path: Path) -> Self:
        groups = []
        for number, line in filled_lines(list(map(plain_forms, read_lines(path)))):
            if line.lstrip().startswith("#") or not line.strip(f"{_SEPARATORS} "):
                continue
            separator = next((one for one in _SEPARATORS if one in line.strip()), ",")
            if separator == "," and re.search(r"\d,\d{3}", line) and '"' not in line:
                raise UserError(
                    f"{path}:{number}: a number has a comma. Put tabs between the spellings."
                )
            groups.append(list(filter(scored_form, cells_of(line, separator))))
            if len(groups[-1]) < 2:
                raise UserError(
                    f"{path}:{number}: a line has two or more spellings, with a tab or a comma "
                    "between them."
                )
        if not groups:
            raise UserError(f"{path} holds no spellings. A line is, for example: 오케이, OK")
        return cls(groups)

    def respelled(self, reference: str, hypothesis: str) -> str:
        """The hypothesis with the reference's spelling, wherever that leaves fewer errors."""

        def errors(text: str) -> int:
            return Levenshtein.distance(reference.replace(" ", ""), text.replace(" ", ""))

        for wanted in dict.fromkeys(self._any.findall(reference)):
            pattern = self._patterns[self._groups[wanted.replace(" ", "")]]
            for found in reversed(list(pattern.finditer(hypothesis))):
                other = hypothesis[: found.start()] + wanted + hypothesis[found.end() :]
                hypothesis = min(hypothesis, other, key=errors)
        return hypothesis

    def apply(self, references: Texts, hypotheses: Texts) -> Texts:
        def each(refs: Sequence[str], hyps: Sequence[str]) -> list[str]:
            return list(map(self.respelled, refs, hyps))

        return Texts(*map(each, references, hypotheses))
