"""Invented corpora, and sets of letters as matrices."""

from string import ascii_uppercase

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from tests.transforms.corpus.helper import documents_of
from transforms.corpus.documents import Sample
from transforms.wordsets.method import Mfw

EXAMPLE = ["GI", "FEGIA", "HADCEGF", "BIF", "HBEF", "HF", "CDHG"]


def matrix_of(sets):
    rows = [[letter in letters for letter in ascii_uppercase] for letters in sets]
    return csr_array(np.array(rows, np.float32))


def letters_of(matrix):
    return ["".join(ascii_uppercase[at] for at in np.flatnonzero(row)) for row in matrix.toarray()]


def random_sets(random, count, longest, letters=10):
    pool = list(ascii_uppercase[:letters])
    sizes = random.integers(1, longest + 1, count)
    return ["".join(sorted(random.choice(pool, size, replace=False))) for size in sizes]


def sample_of(lists):
    used = np.unique(np.concatenate(lists))
    terms = pa.array([f"{term:05}" for term in used])
    documents = documents_of([np.searchsorted(used, terms) for terms in lists])
    return Sample(documents, terms, pa.array([f"word{term}" for term in used]), len(lists))


def planted(sizes, seed=0):
    return nested(sizes, seed, theme_tokens=6)[:2]


def nested(sizes, seed=0, theme_tokens=12):
    """Class c has the terms from 100c, and three themes of 20 more. All share those from 9,000."""
    random = np.random.default_rng(seed)
    classes = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    themes = random.integers(0, 3, len(classes))
    lists = [
        np.r_[
            100 * own + random.integers(0, 20, 10),
            100 * own + 20 * (theme + 1) + random.integers(0, 20, theme_tokens),
            9000 + random.integers(0, 200, 12),
        ]
        for own, theme in zip(classes, themes, strict=True)
    ]
    return sample_of(lists), classes, themes


def known_documents(sample, model):
    numbers = {term: at for at, term in enumerate(model.terms.to_pylist())}
    renumbering = [numbers.get(term, -1) for term in sample.terms.to_pylist()]
    documents = sample.documents.renumbered(np.array(renumbering))
    return documents.take(np.flatnonzero(documents.lengths))


def clustered(sample, **settings):
    model = Mfw(**settings).fit(sample)
    return model, Mfw().assign(model, known_documents(sample, model))


def groups_of(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels.tolist())}
