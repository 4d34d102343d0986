"""The settings that decide a text's terms."""

import json
import re
from dataclasses import asdict, dataclass
from typing import Any

from transforms import files
from transforms.errors import UserError
from transforms.text.languages import CODES

# Stored models and checkpoints hold terms, so every change to a text's terms is a new edition of
# the rules, and the earlier ones stay.
RULES = 2
ARABIC_STEMMERS = ("lexicon", "light", "snowball", "isri", "arlstem", "arlstem2")


@dataclass(frozen=True)
class TextOptions:
    """How texts become terms, the units that all three pipelines count.

    Attributes:
        language: a code such as "en" or "ar". None finds each text's own.
        stopwords: further words to ignore. Each also stops its other forms and its hashtag.
        stem: whether the forms of a word share a term.
        numbers: whether scores and names with digits, such as 1-0 and 5G, are kept.
        arabic_stemmer: one of `ARABIC_STEMMERS`.
        rules: the edition of the rules for words. A model or checkpoint of format 1 has 1.
        porter: whether English gets Porter's original stemmer, as under lda's preset "paper".

    >>> TextOptions("en", stopwords={"covid"}).stopwords
    frozenset({'covid'})
    """

    language: str | None = None
    stopwords: frozenset[str] = frozenset()
    stem: bool = True
    numbers: bool = True
    arabic_stemmer: str = "lexicon"
    rules: int = RULES
    porter: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "stopwords", frozenset(self.stopwords))
        if self.language is not None and self.language not in CODES:
            raise UserError(
                f"Unknown language {self.language!r}. Leave --language out, or use one of "
                f"{', '.join(sorted(CODES))}."
            )
        if self.arabic_stemmer not in ARABIC_STEMMERS:
            raise UserError(
                f"Unknown Arabic stemmer {self.arabic_stemmer!r}. "
                f"Use one of {', '.join(ARABIC_STEMMERS)}."
            )
        if self.rules not in range(1, RULES + 1):
            raise UserError(
                f"Edition {self.rules} of the text rules is unknown. Upgrade topictide."
            )

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"stopwords": sorted(self.stopwords)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "TextOptions":
        return cls(**{"rules": 1, **stored})


def text_options(language: str | None, stopwords_path: str | None, **more: Any) -> TextOptions:
    """Options from `--language`, which may be written as pt-BR or EN, and `--stopwords`."""
    code = (language or "auto").strip().lower().replace("_", "-")
    code = code if code in CODES else code.partition("-")[0]
    stopwords = _read_stopwords(stopwords_path) if stopwords_path else frozenset()
    return TextOptions(None if code == "auto" else code, stopwords, **more)


def _read_stopwords(path: str) -> frozenset[str]:
    """Entries on lines of their own or between commas. A line that starts "# " is a comment."""
    try:
        stored = files.read_bytes(path)
        text = stored.decode(json.detect_encoding(stored[:3].ljust(3)), "replace")  # by its mark
    except OSError as error:
        cause = error.strerror or error
        raise UserError(f"Cannot read {path}: {cause}. Give --stopwords a text file.") from None
    if "\ufffd" in text or "\0" in text:
        raise UserError(f"The stop words in {path} are not UTF-8. Save them as UTF-8.")
    lines = (line for line in text.splitlines() if not line.startswith("# "))
    entries = (entry.strip() for line in lines for entry in re.split("[,;\t،、，]", line))
    return frozenset(filter(None, entries))
