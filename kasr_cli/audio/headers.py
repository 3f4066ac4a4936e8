"""Files whose length is not as stated. libsndfile reads a part, and says so only in its log."""

import re

_SHORT_CHUNK = re.compile(r"^ *(?:data|SSND|riff|Riff size) : (\d+) \(should be (\d+)\)", re.M)
_SIZES = re.compile(r"^Length : (\d+)\nRIFF : (\d+).*^data : (\d+)", re.M | re.DOTALL)
_OGG_JUNK, _OGG_UNENDED = "Junk after the last page", "lacks an end-of-stream bit"
# Programs that write WAV to a pipe cannot know its length, and declare about 2 GB or more.
_UNKNOWN_WAV_LENGTH = 0x7FFF_0000
_TAG_BYTES = 4096


def is_cut_off(log: str) -> bool:
    if sizes := _SHORT_CHUNK.search(log):
        declared, present = map(int, sizes.groups())
        return present + 1 < declared < _UNKNOWN_WAV_LENGTH
    return _OGG_JUNK in log and _OGG_UNENDED in log


def has_unread_audio(log: str) -> bool:
    """As in Ogg files joined end to end, or a WAV file whose recorder never wrote its length."""
    if (sizes := _SIZES.search(log)) and "id3" not in log[sizes.end() :].lower():
        present, *declared = map(int, sizes.groups())
        return present > max(declared) + _TAG_BYTES
    return _OGG_JUNK in log
