"""A post as a headline: one line, without its links, handles or trailing hashtags."""

import re
from textwrap import shorten

MOST_CHARACTERS = 280

_LINK = r"https?:\S*|www\.\S+|\b[a-z0-9][a-z0-9.-]*\.[a-z]{2,}/\S*"
_HANDLE = r"(?:\b(?:RT|MT|via|cc):? +)?(?<!\w)[@＠]\w+(?:[.@-]\w+)*(?:['’]s\b|:)?"
_UNWANTED = re.compile(rf"{_LINK}|{_HANDLE}|[\x00-\x1f\x7f-\x9f]", re.IGNORECASE)
_TAG = re.compile(r"[#＃](\S+)")
_DEBRIS = " :;,|/~-–—·•([<>→"


def as_headline(text: str) -> str:
    """The text should end where its sentences do. Its other hashtags become words.

    >>> as_headline("RT @a: #Fire at the mill via @b https://t.co/x")
    'Fire at the mill'
    """
    words = _TAG.sub(lambda tag: tag[1].replace("_", " "), _UNWANTED.sub(" ", text)).split()
    line = " ".join(words).removeprefix("RT ").removeprefix(". ").strip(_DEBRIS)
    if len(line) <= MOST_CHARACTERS:
        return line
    short = shorten(line, MOST_CHARACTERS, placeholder="…")
    return short if len(short) > 1 else line[: MOST_CHARACTERS - 1] + "…"  # it has no spaces
