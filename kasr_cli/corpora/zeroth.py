"""Zeroth: `{train,test}_data_01/<script>/<speaker>/`, with FLAC files and a `.trans.txt`."""

import re
from pathlib import Path

from kasr_cli.corpora.librispeech_layout import read_talk
from kasr_cli.corpora.splitting import hold_out
from kasr_cli.corpora.utterance import Splits
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import files_under

_SPLIT_FOLDER = re.compile(r"(train|test)_data_\d+")


def read_zeroth(root: Path) -> Splits:
    splits: Splits = {}
    for table in files_under(root, ".trans.txt"):
        if named := next(filter(None, map(_SPLIT_FOLDER.fullmatch, reversed(table.parts))), None):
            splits.setdefault(named[1], []).extend(read_talk(table, table.parent.name))
    if not splits:
        raise UserError(
            f"{root} holds no train_data_01 or test_data_01 with transcripts (*.trans.txt). "
            "Stage 0 fetches the corpus: kasr download zeroth DIR"
        )
    return hold_out(splits, "dev")
