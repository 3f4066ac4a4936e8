"""Which of the teacher's texts can be trusted as labels."""

import re
from statistics import geometric_mean

from kasr_cli.labelling.cuts import Label
from kasr_cli.runtime.transcript import Segment, has_loop
from kasr_cli.text.normalize import label_text
from kasr_cli.text.read_aloud import read_aloud

# Syllables a second. Korean is spoken at 4 to 8.
_SLOWEST, _FASTEST = 1.5, 12
# In seconds: the silence at a piece's ends, and more than any pause within one.
_MARGINS, _LONGEST_GAP = 0.6, 2
_HANGUL, _FOREIGN = re.compile("[가-힣]"), re.compile(r"[^\W가-힣A-Za-z0-9]")


def _fault(segment: Segment, text: str) -> str:
    if not text:
        return "the teacher wrote no text"
    said = read_aloud(text).replace(" ", "")
    if _FOREIGN.search(text) or 2 * len(_HANGUL.findall(said)) < len(said):
        return "the text is not Korean"
    if has_loop(text):
        return "the text repeats itself"
    seconds = segment.end - segment.start
    if not _SLOWEST * (seconds - _MARGINS) <= len(said) <= _FASTEST * seconds:
        return "too few or too many characters a second"
    ends = [segment.start, *(word.end for word in segment.words)]
    starts = [*(word.start for word in segment.words), segment.end]
    if any(start - end > _LONGEST_GAP for end, start in zip(ends, starts, strict=True)):
        return "some of the speech has no words"
    return ""


def teachers_label(segment: Segment, min_confidence: float) -> Label:
    text = label_text(segment.text)
    if fault := _fault(segment, text):
        return Label(segment.start, segment.end, text, fault)
    confidence = geometric_mean(max(1e-3, word.confidence) for word in segment.words)
    fault = "the teacher's confidence is low" * (confidence < min_confidence)
    return Label(segment.start, segment.end, text, fault, confidence)
