"""Arabic stems. Words arrive without vowel signs, stretching strokes or hamza on alef."""

import re

import Stemmer

_ARTICLE = re.compile("\n(?:[وف]?[بك]?ال|[وف]?لل)(?=..)")


def stem_arabic(words: list[str], stemmer: str | None) -> list[str]:
    """The stems by one of `ARABIC_STEMMERS`, or with None only the letters made alike."""
    if stemmer == "lexicon":
        from transforms.text.arabic_lexicon import lexicon_stems

        return lexicon_stems(words)
    if stemmer == "light":
        words = _ARTICLE.sub("\nال", "\n" + "\n".join(words)).split("\n")[1:]
        stems = Stemmer.Stemmer("arabic", maxCacheSize=0).stemWords(words)
    elif stemmer is not None:
        from nltk import stem

        classes = {
            "snowball": stem.snowball.ArabicStemmer,
            "isri": stem.ISRIStemmer,
            "arlstem": stem.ARLSTem,
            "arlstem2": stem.ARLSTem2,
        }
        # A new one for each word, as nltk's Snowball stemmer remembers the word before.
        stems = [classes[stemmer]().stem(word) or word for word in words]
    else:
        stems = words
    return "\n".join(stems).replace("ى", "ي").replace("ة", "ه").split("\n")
