"""The languages that are told apart, with their scripts, stemmers and stop words."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Script(NamedTuple):
    """A word is in the first language of its script unless its text shows another."""

    ranges: str  # the first and last character of each
    stemmers: dict[str, str | None]  # Snowball's name for each language


_SCRIPTS = (
    Script(
        "",  # Latin, and any script not listed
        {
            "en": "english",
            "es": "spanish",
            "pt": "portuguese",
            "fr": "french",
            "de": "german",
            "it": "italian",
            "id": "indonesian",
            "tr": "turkish",
            "nl": "dutch",
            "tl": "english",  # its posts borrow most subject words from English
            "pl": "polish",
            "ca": "catalan",
            "sv": "swedish",
            "da": "danish",
            "no": "norwegian",
            "fi": "finnish",
            "cs": "czech",
            "ro": "romanian",
            "hu": "hungarian",
            "vi": None,
            "hi-latn": "english",
        },
    ),
    Script("\u0600\u077f", {"ar": "arabic", "fa": "persian", "ur": None}),
    Script("\u0400\u052f", {"ru": "russian", "uk": "russian"}),
    Script("\u0370\u03ff\u1f00\u1fff", {"el": "greek"}),
    Script("\u0590\u05ff", {"he": None}),
    Script("\u0900\u097f", {"hi": "hindi"}),
    Script("\u0980\u09ff", {"bn": None}),
    Script("\u0b80\u0bff", {"ta": "tamil"}),
    Script("\u0e00\u0e7f", {"th": None}),
    Script("\u3000\u30ff\u3400\u9fff", {"zh": None, "ja": None}),
    Script("\u1100\u11ff\uac00\ud7af", {"ko": None}),
)

STEMMERS = {code: name for script in _SCRIPTS for code, name in script.stemmers.items()}
CODES = tuple(STEMMERS)  # a language's number is its place here, and its bit in a mask
SCRIPT_OF = np.array(
    [CODES.index(next(iter(script.stemmers))) for script in _SCRIPTS for _ in script.stemmers],
    np.uint8,
)  # for each language, the first language of its script

_FOLDER = Path(__file__).with_name("stopwords")
_LETTER_FORMS = dict(zip("أإآٱکیےہۀھۃёș\u021b", "ااااكييههھةеşţ", strict=True)) | {"'": ""}


class StopWords(NamedTuple):
    """Masks of languages, by the plain form of a word."""

    stops: dict[str, int]  # those in whose texts the word is dropped
    votes: dict[str, int]  # those of which it is evidence


def plain_forms(words: Sequence[str]) -> list[str]:
    """Words without the differences that writers ignore: apostrophes, hamza, Persian forms."""
    text = "\n".join(words)
    for form, plain in _LETTER_FORMS.items():
        text = text.replace(form, plain)
    return text.split("\n") if words else []


def usual_languages(words: Sequence[str]) -> NDArray[np.uint8]:
    """The first language of each word's script."""
    initials = np.array(words, "U1").view(np.uint32)
    return _language_by_initial()[np.minimum(initials, 0xFFFF)]


@cache
def _language_by_initial() -> NDArray[np.uint8]:
    languages = np.zeros(0x10000, np.uint8)
    for ranges, stemmers in _SCRIPTS:
        for first, last in zip(ranges[::2], ranges[1::2], strict=True):
            languages[ord(first) : ord(last) + 1] = CODES.index(next(iter(stemmers)))
    return languages


@cache
def stop_words(rules: int) -> StopWords:
    """Read the lists, in which `?` marks a word that is no evidence and `+` a subject word.

    English function words turn up in texts of every language, so they are dropped from all but
    those whose list marks them as subject words. A marked subject word is evidence too: "die"
    and "war" count for English as much as for German, and English wins a tie.
    """
    stops: dict[str, int] = defaultdict(int)
    votes: dict[str, int] = defaultdict(int)
    for number, code in enumerate(CODES):
        bit = 1 << number
        for entry in _entries(code, rules):
            word = entry.lstrip("?+")
            if entry[0] == "+":
                stops[word] &= ~bit
            else:
                stops[word] |= bit if number else (1 << len(CODES)) - 1
            if entry[0] != "?":
                votes[word] |= bit
    return StopWords(dict(stops), dict(votes))


def _entries(code: str, rules: int) -> list[str]:
    lines = (_FOLDER / f"{code.replace('ja', 'zh')}.txt").read_text("utf-8").splitlines()
    if code == "ar" and rules > 1:
        lines = (_FOLDER / "ar-maghreb.txt").read_text("utf-8").splitlines() + lines
    entries = [entry for line in lines if not line.startswith("#") for entry in line.split()]
    if code == "ar":  # "and" is written against the next word
        entries = [f"?و{entry.lstrip('?')}" for entry in entries if entry[0] != "+"] + entries
    return plain_forms(entries)
