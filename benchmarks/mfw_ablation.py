"""What each part of mfw's default is worth: python -m benchmarks.mfw_ablation --data DIR

Each variant clusters two overlapping draws from each of many mixes of classes. Their agreement
shows what a few other documents and another seed change together.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, eye_array, hstack
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import normalize

from benchmarks.data import data_parser, read_rows
from benchmarks.markdown import heading, row
from transforms.corpus.documents import Documents
from transforms.metrics.agreement import agreement
from transforms.text import TextOptions, tokenize
from transforms.wordsets import MAX_LENGTH, MOST_CHOSEN
from transforms.wordsets.attempts import Attempt, Ballots, make_attempts
from transforms.wordsets.counting import natural_count
from transforms.wordsets.default import fit_rule
from transforms.wordsets.fitting import EFFORT, LEAST_WORDSETS
from transforms.wordsets.matrices import Ints, row_lengths
from transforms.wordsets.mining import find_wordsets, tf_idf
from transforms.wordsets.space import fit_space
from transforms.wordsets.vocabulary import shared_terms, term_weights

SOURCES = ("sanad_14k", "ant", "reuters_r8", "nsf_40k", "events2012")
# The documents in a mix, its most classes, and each one's size as a share of the one before.
# With None, the sizes are in proportion to the source's.
SHAPES = [
    (3000, 9, None),
    (2000, 9, 1),
    (2500, 9, 0.6),
    (1500, 4, 1),
    (1400, 4, 0.25),
    (700, 20, 0.8),
]
ROUNDS, LEAST_CLASS, DRAWN = 4, 60, 0.9
FEATURE_WEIGHT = 0.5


class Mix(NamedTuple):
    counts: csr_array
    labels: np.ndarray


class Draw:
    """Most of a mix's documents, and all that the variants share."""

    def __init__(self, mix: Mix, seed: int) -> None:
        drawn = np.random.default_rng(seed).permutation(len(mix.labels))
        drawn = drawn[: int(DRAWN * len(drawn))]
        kept, _, counts, self.idf = shared_terms(mix.counts[drawn])
        self.seed, self.rows, self.classes = seed, drawn[kept], len(set(mix.labels))
        self.weights = term_weights(counts, self.idf)
        self.wordsets = find_wordsets(tf_idf(counts, self.idf), None, MAX_LENGTH, LEAST_WORDSETS)
        self.space, self.vectors = fit_space(self.weights, self.idf, EFFORT.dimensions, seed)
        self.attempts = self.attempts_from(self.wordsets.holders)

    def attempts_from(self, holders: csr_array) -> list[Attempt]:
        settings = {"count": EFFORT.attempts, "clusters": self.classes, "seed": self.seed}
        return make_attempts(self.vectors, holders, **settings, mapper=map)

    def clusters(self, attempts: list[Attempt], count: int) -> Ints:
        return fit_rule(self.space, self.vectors.places, Ballots(attempts, count)).clusters


def default(draw: Draw) -> Ints:
    return draw.clusters(draw.attempts, draw.classes)


def one_attempt(draw: Draw) -> Ints:
    return draw.clusters([draw.attempts[len(draw.attempts) // 2]], draw.classes)


def documents_as_seeds(draw: Draw) -> Ints:
    return draw.clusters(draw.attempts_from(eye_array(len(draw.rows), format="csr")), draw.classes)


def wordsets_as_features(draw: Draw) -> Ints:
    holders = draw.wordsets.holders[row_lengths(draw.wordsets.words) > 1]
    idf = np.log(len(draw.rows) / row_lengths(holders)).astype(np.float32)
    features = FEATURE_WEIGHT * term_weights(holders.T.tocsr(), idf)
    weights = csr_array(normalize(hstack([draw.weights, features])))
    space, vectors = fit_space(weights, np.r_[draw.idf, idf], EFFORT.dimensions, draw.seed)
    settings = {"count": EFFORT.attempts, "clusters": draw.classes, "seed": draw.seed}
    attempts = make_attempts(vectors, draw.wordsets.holders, **settings, mapper=map)
    return fit_rule(space, vectors.places, Ballots(attempts, draw.classes)).clusters


def k_means(draw: Draw) -> Ints:
    places = normalize(TruncatedSVD(100, random_state=draw.seed).fit_transform(draw.weights))
    return KMeans(draw.classes, n_init=10, random_state=draw.seed).fit_predict(places)


def count_by_wordsets(draw: Draw) -> Ints:
    return draw.clusters(draw.attempts, natural_count(draw.attempts, draw.wordsets, MOST_CHOSEN))


def count_by_words(draw: Draw) -> Ints:
    holders = draw.wordsets.documents.T.tocsr()
    words = draw.wordsets._replace(words=eye_array(holders.shape[0], format="csr"), holders=holders)
    return draw.clusters(draw.attempts, natural_count(draw.attempts, words, MOST_CHOSEN))


def count_by_silhouette(draw: Draw) -> Ints:
    places = draw.vectors.places[:600]
    distances = (1 - places @ places.T).clip(min=0)
    np.fill_diagonal(distances, 0)

    def score(count: int) -> float:
        cuts = [attempt.clusters(count)[: len(places)] for attempt in draw.attempts[::16]]
        return sum(silhouette_score(distances, own, metric="precomputed") for own in cuts)

    return draw.clusters(draw.attempts, max(range(2, 26), key=score))


VARIANTS: dict[tuple[str, str], Callable[[Draw], Ints]] = {
    ("Given", "The default"): default,
    ("Given", "One attempt, and no vote"): one_attempt,
    ("Given", "Random documents as seeds"): documents_as_seeds,
    ("Given", "Wordsets as further terms"): wordsets_as_features,
    ("Given", "scikit-learn's LSA and k-means, on our terms"): k_means,
    ("Chosen", "The default: modularity of wordsets"): count_by_wordsets,
    ("Chosen", "Modularity of single best words"): count_by_words,
    ("Chosen", "Silhouette, from 2 to 25"): count_by_silhouette,
}


def mixes(data: Path) -> Iterator[Mix]:
    """Of each source's odd rows. The constants were chosen on even ones, the vote on these."""
    random = np.random.default_rng(0)
    for name in SOURCES:
        rows = list(read_rows(next(data.glob(f"*/{name}.jsonl.gz"))))[1::2]
        tokens = tokenize(pa.array(row["text"] for row in rows), TextOptions())
        terms = tokens.terms.dictionary_encode()
        documents = Documents(tokens.offsets, tokens.word_ids).renumbered(terms.indices.to_numpy())
        counts = documents.counts(len(terms.dictionary))
        labels = np.array([str(row["label"]) for row in rows])
        classes, sizes = np.unique(labels, return_counts=True)
        for size, most, ratio in SHAPES * ROUNDS:
            chosen = random.permutation(classes[sizes >= LEAST_CLASS])[:most]
            shares = (
                ratio ** np.arange(len(chosen)) if ratio else sizes[classes.searchsorted(chosen)]
            )
            members = (random.permutation(np.flatnonzero(labels == label)) for label in chosen)
            quotas = (size * shares / shares.sum()).astype(int) + 10
            taken = np.concatenate([own[:n] for own, n in zip(members, quotas, strict=True)])
            yield Mix(counts[taken], labels[taken])


def figures(variant: Callable[[Draw], Ints], mix: Mix, draws: list[Draw]) -> list[float]:
    found = [variant(draw) for draw in draws]
    scores = [
        agreement(mix.labels[draw.rows].tolist(), clusters.tolist())
        for draw, clusters in zip(draws, found, strict=True)
    ]
    _, first, second = np.intersect1d(*(draw.rows for draw in draws), return_indices=True)
    steadiness = adjusted_rand_score(found[0][first], found[1][second])
    return [*np.mean([(score.accuracy, score.nmi) for score in scores], axis=0), steadiness]


def main() -> None:
    parser = data_parser(__doc__, "corpora/ and streams/")
    by_mix = []
    for mix in mixes(parser.parse_args().data):
        draws = [Draw(mix, seed) for seed in (0, 1)]
        by_mix.append([figures(variant, mix, draws) for variant in VARIANTS.values()])
    heading("Count", "Variant", "Accuracy", "NMI", "Agreement", "NMI less the default's")
    nmi_of_default = {}
    for (count, name), results in zip(VARIANTS, np.transpose(by_mix, (1, 2, 0)), strict=True):
        gains = results[1] - nmi_of_default.setdefault(count, results[1])
        gain = f"{gains.mean():+.3f} ± {2 * gains.std() / np.sqrt(len(gains)):.3f}"
        row(count, name, *(f"{own.mean():.3f}" for own in results), gain if gains.any() else "")


if __name__ == "__main__":
    main()
