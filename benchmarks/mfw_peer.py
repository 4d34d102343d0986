"""The scikit-learn way to cluster a corpus: tf·idf of nltk stems, LSA, then k-means.

    python -m benchmarks.mfw_peer news.jsonl.gz --topics 7 --output clusters.csv

It uses nothing of topictide, so that it can be timed as a whole process.
"""

import argparse
import csv
import re
from functools import cache
from pathlib import Path

import stopwordsiso
from nltk.stem import PorterStemmer
from nltk.stem.snowball import ArabicStemmer
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from benchmarks.data import read_rows

_WORD = re.compile(r"[^\W\d_]{2,}")
_VOWEL_SIGNS = re.compile("[\u0640\u064b-\u0652]")


def cluster(texts: list[str], topics: int, seed: int = 0) -> list[int]:
    """Cluster Arabic or English texts, with 100 dimensions and 10 starts."""
    stopwords = ENGLISH_STOP_WORDS | stopwordsiso.stopwords("ar")
    arabic, english = ArabicStemmer(), PorterStemmer()

    @cache
    def stem(word: str) -> str:
        return (english if word.isascii() else arabic).stem(word)

    def terms(text: str) -> list[str]:
        words = _WORD.findall(_VOWEL_SIGNS.sub("", text.lower()))
        return [stem(word) for word in words if word not in stopwords]

    steps = make_pipeline(
        TfidfVectorizer(analyzer=terms, sublinear_tf=True, min_df=2),
        TruncatedSVD(100, random_state=seed),
        Normalizer(),
        KMeans(topics, n_init=10, random_state=seed),
    )
    return steps.fit_predict(texts).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("input", type=Path, help="JSON Lines with id and text, gzipped or not")
    parser.add_argument("--topics", type=int, required=True)
    parser.add_argument("--output", type=Path, required=True, help="a CSV file to write")
    options = parser.parse_args()
    documents = list(read_rows(options.input))
    clusters = cluster([document["text"] for document in documents], options.topics)
    with options.output.open("w", newline="", encoding="utf-8") as file:
        rows = zip((document["id"] for document in documents), clusters, strict=True)
        csv.writer(file).writerows([("id", "topic_id"), *rows])


if __name__ == "__main__":
    main()
