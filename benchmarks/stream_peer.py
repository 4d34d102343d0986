"""river's TextClust on a stream, as a whole process: python -m benchmarks.stream_peer FILE"""

import argparse
import re
from collections import Counter
from functools import cache
from pathlib import Path

from nltk.stem import PorterStemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks.data import read_rows

_NOT_WORDS = re.compile(r"https?://\S+|@\w+")
_WORD = re.compile(r"[^\W\d_]{3,}")
_stem = cache(PorterStemmer().stem)


def terms(text: str) -> list[str]:
    words = _WORD.findall(_NOT_WORDS.sub(" ", text).lower())
    return [_stem(word) for word in words if word not in ENGLISH_STOP_WORDS]


def text_clust():
    """With the self-adjusting radius, which needs the least tuning."""
    from river.cluster import TextClust

    return TextClust(real_time_fading=False, fading_factor=0.001, tgap=200, auto_r=True, radius=0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--limit", type=int, help="read only so many posts")
    options = parser.parse_args()
    model = text_clust()
    for post in read_rows(options.input, options.limit):
        if bag := Counter(terms(post["text"])):
            model.learn_one(bag)


if __name__ == "__main__":
    main()
