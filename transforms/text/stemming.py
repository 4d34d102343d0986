"""From words to the terms they count as."""

import re
import unicodedata
from collections.abc import Sequence

import Stemmer

from transforms.text.arabic import stem_arabic
from transforms.text.languages import CODES, SCRIPT_OF, STEMMERS
from transforms.text.lexicon import common_words
from transforms.text.options import TextOptions

# Accents that hurried writers leave out. The tilde stays, as año is not ano.
_ACCENT = re.compile("[\u0300-\u0302\u0304-\u036f]")
_HYPHEN = re.compile("-(?:(?![0-9])|(?<![0-9]-))")  # but not that of a score
# Case particles, the plural, and the endings that turn a noun into a verb.
_KOREAN_ENDINGS = re.compile(
    "(?:[은는이가을를의에도로와과만들]|에서|에게|으로|한테|까지|부터|처럼|보다|라는|라고"
    "|[입합됩]니다|했습니다|[이한했된됐]다|하[는고며여]|해서|해요)+$"
)
# In these languages a noun changes only by a plural s, which the English stemmer removes too.
_UNINFLECTED_NOUNS = ("es", "pt", "fr", "ca")
_NOUN_ENDINGS = ("a", "e", "i", "o", "s", "as", "es", "is", "os")
# Enough for Gaza and Putin. More would take in many everyday words of other languages.
_SHARED_WORDS = 20_000


def terms_of(plain_words: Sequence[str], language: int, options: TextOptions) -> list[str]:
    """The terms of words in their plain forms, read as one language."""
    code = CODES[language]
    text = "\n".join(plain_words).replace("u.s.", "usa").replace(".", "")
    text = _HYPHEN.sub("", text)
    words = text.replace("\u200c", "").split("\n")
    if code == "ar":
        return stem_arabic(words, options.arabic_stemmer if options.stem else None)
    if code == "ko" and options.stem:
        return [word[:2] + _KOREAN_ENDINGS.sub("", word[2:]) for word in words]
    stemmer = STEMMERS[code] if options.stem else None
    if SCRIPT_OF[language] or code == "vi":
        return _stems(words, stemmer)
    english = "porter" if options.porter else "english"
    if stemmer in (None, "english"):
        return _stems(_unaccented(words), stemmer and english)
    # Names and loanwords should have one term in all texts. So every stem also goes through the
    # English stemmer, and an ending that may belong to a name (Obama, Ronaldo) is left to it.
    stems = _stems(words, stemmer)
    if code == "tr":  # one pass leaves depremler as deprem, but cuts deprem itself further
        stems = _stems(stems, stemmer)
    words, stems = _unaccented(words), _unaccented(stems)
    if code in _UNINFLECTED_NOUNS:
        stems = [
            word if word.removeprefix(stem) in _NOUN_ENDINGS else stem
            for word, stem in zip(words, stems, strict=True)
        ]
    if options.language is None and options.rules > 1:
        shared = common_words(_SHARED_WORDS)
        stems = [word if word in shared else stem for word, stem in zip(words, stems, strict=True)]
    return _stems(stems, english)


def _stems(words: list[str], stemmer: str | None) -> list[str]:
    if stemmer is None:
        return words
    stems = Stemmer.Stemmer(stemmer, maxCacheSize=0).stemWords(words)
    return [stem or word for word, stem in zip(words, stems, strict=True)]


def _unaccented(words: list[str]) -> list[str]:
    if "".join(words).isascii():
        return words
    marked = [at for at, word in enumerate(words) if not word.isascii()]
    text = "\n".join([words[at] for at in marked]).casefold().replace("ı", "i").replace("œ", "oe")
    text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
    plain = list(words)
    for at, word in zip(marked, text.split("\n"), strict=False):
        plain[at] = word
    return plain
