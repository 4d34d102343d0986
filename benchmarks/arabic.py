"""The table of Arabic stemmers in docs/text.md: python -m benchmarks.arabic --data DIR"""

import re
from collections import Counter
from statistics import mean, stdev

import pyarrow as pa
from pyarrow.json import read_json
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

from benchmarks.data import data_parser
from benchmarks.markdown import heading, row
from topictide import TextOptions, tokenize
from transforms.text.options import ARABIC_STEMMERS

DOCUMENTS, LEAST_USES = 4_000, 5
ARTICLE, PARTICLES = ["ال"], ["و", "ب", "ل", "وال", "بال", "لل"]


def terms(texts: pa.Array | list[str], options: TextOptions) -> list[list[str]]:
    return tokenize(pa.array(texts), options).term_lists().to_pylist()


def common_nouns(rows: pa.Table) -> list[str]:
    """The words that a corpus has both with and without the article."""
    uses = Counter(re.findall("[ء-ي]{4,}", " ".join(rows["text"].to_pylist())))
    return [w for w, n in uses.items() if min(n, uses[f"ال{w}"]) >= LEAST_USES and w[:2] != "ال"]


def agreement(nouns: list[str], prefixes: list[str], options: TextOptions) -> str:
    bare = terms(nouns, options)
    prefixed = (terms([prefix + noun for noun in nouns], options) for prefix in prefixes)
    same = [a == b for found in prefixed for a, b in zip(bare, found, strict=True) if a]
    return f"{mean(same):.1%}"


def clustering(rows: pa.Table, options: TextOptions) -> str:
    labels = rows["label"].to_pylist()
    vectorizer = TfidfVectorizer(analyzer=list, min_df=3, sublinear_tf=True)
    weights = vectorizer.fit_transform(terms(rows["text"], options))
    points = normalize(TruncatedSVD(100, n_iter=3, random_state=0).fit_transform(weights))
    runs = [KMeans(len(set(labels)), n_init=10, random_state=seed) for seed in range(5)]
    scores = [normalized_mutual_info_score(labels, run.fit_predict(points)) for run in runs]
    return f"{mean(scores):.3f} ± {stdev(scores):.3f}".replace("0.", ".")


def main() -> None:
    parser = data_parser(__doc__, "corpora/")
    folder = parser.parse_args().data / "corpora"
    corpora = [read_json(folder / f"{name}.jsonl.gz")[:DOCUMENTS] for name in ("sanad_14k", "ant")]
    nouns = common_nouns(corpora[0])
    heading("`arabic_stemmer`", "Article", "Particles", "NMI on `sanad_14k`", "NMI on `ant`")
    settings = {name: TextOptions(arabic_stemmer=name) for name in ARABIC_STEMMERS}
    for name, options in (settings | {"stem=False": TextOptions(stem=False)}).items():
        shares = (agreement(nouns, prefixes, options) for prefixes in (ARTICLE, PARTICLES))
        row(f"`{name}`", *shares, *(clustering(rows, options) for rows in corpora))


if __name__ == "__main__":
    main()
