"""The one form that transcripts take for training and for scoring."""

import re
import unicodedata

from kasr_cli.text import hangul

# Of one transcript. sWER aligns in a full table, which takes 200 MB at this length.
MAX_CHARACTERS = 10_000

is_plain = re.compile("[가-힣A-Za-z0-9 ]*").fullmatch
# Full-width ASCII and squared units (㎞) become plain. All of NFKC would also rewrite jamo.
_WIDE = re.compile("[\uff01-\uff5e\uffe0-\uffe6\u3380-\u33df]")
_LOOK_ALIKES = str.maketrans("’‘−–∼〜∕ㆍ\u3164", "''--~~/· ")

_MARK = re.compile(
    r"""
    (?= [^\w\s] | _ )  # so that letters are passed over quickly
    (?: (?P<meaningful>
        (?<=\d) [.:~·=×*] (?=\d)                    # 3.5  3:30  3~4  3·1
      | (?<=\d) , (?=\d{3}(?!\d))                   # 1,000
      | (?<=[A-Za-z\d]) [/&@-] (?=[A-Za-z\d])       # 1/2  km/h  R&D  010-1234
      | (?<=[A-Za-z]) ['.] (?=[A-Za-z])             # don't  naver.com
      | (?: (?<!\S) | (?<=["'“(\[]) (?<!\S.) )      # at a word's start, or after its quote:
        [-+±.] (?=\d)                               # -5  .5
      | (?<=[A-Za-z\d]) \++ | (?<=[A-Za-z]) \#      # 1+1  C++  C#
      | [%‰°℃℉$₩€£¥]
    )
    | . )
    """,
    re.VERBOSE,
)
# What a bracket opens is a new word: 서울(강남)에서. Its particle stays with it.
_OPENING = re.compile(r"(?<=\S)(?=[(\[{<〈《「『【〔〖〘〚｢])")
_BETWEEN_DIGITS = re.compile(r"""(?<=\d)[)\]}>〉》」』】〕〗〙〛｣"'`“”«»]+(?=\d)""")
# Quotes, brackets and invisible characters sit inside words: "안녕"이라고.
_JOINING_CATEGORIES = {"Ps", "Pe", "Pi", "Pf", "Cf", "Mn"}


def _replace_mark(mark: re.Match[str]) -> str:
    if mark["meaningful"]:
        return mark[0]
    joins = mark[0] in "\"'`<>" or unicodedata.category(mark[0]) in _JOINING_CATEGORIES
    return "" if joins else " "


def plain_forms(text: str) -> str:
    """Composed Hangul, and one form of each digit, Latin letter and mark."""
    text = _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    return unicodedata.normalize("NFC", text).translate(_LOOK_ALIKES)


def normalize(text: str) -> str:
    """Drop sentence punctuation and tidy spaces. Marks that belong to a number or unit stay."""
    if is_plain(text):
        return " ".join(text.split())
    text = _BETWEEN_DIGITS.sub(" ", _OPENING.sub(" ", plain_forms(text)))
    text = _MARK.sub(_replace_mark, text)
    # Dropping a mark can bring together jamo that make a syllable.
    return unicodedata.normalize("NFC", " ".join(text.split()))


def label_text(transcript: str) -> str:
    """What a model is taught to write. Lone jamo (ㅋㅋ) are left out, so it never writes them."""
    return " ".join(hangul.drop_lone_jamo(normalize(transcript)).split())
