"""Invented corpora with known topics, and the sampler's target in plain NumPy."""

import numpy as np
import pyarrow as pa
from scipy.special import gammaln

from tests.transforms.corpus.helper import documents_of
from transforms.corpus.documents import Sample, Spellings
from transforms.text import TextOptions, tokenize


def counts(rows, topics, shape):
    table = np.zeros(shape)
    np.add.at(table, (rows, topics), 1)
    return table


def log_joint(documents, topics, vocabulary_size, priors):
    """log p(words, topics)."""

    def drawn(table, prior):
        rises = gammaln(table + prior) - gammaln(prior)
        return rises.sum() - (gammaln(table.sum(axis=1) + prior.sum()) - gammaln(prior.sum())).sum()

    by_document = counts(documents.owners(), topics, (documents.size, priors.topics))
    by_term = counts(documents.terms, topics, (vocabulary_size, priors.topics))
    return drawn(by_document, priors.alpha) + drawn(
        by_term.T, np.full(vocabulary_size, priors.beta)
    )


def planted(alpha=(0.2,) * 5, terms=100, size=400, length=40):
    """Documents drawn as LDA says, with β = 0.05, and each topic's chances of the terms."""
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.full(terms, 0.05), len(alpha))
    mixtures = random.dirichlet(alpha, size)
    lists = [random.choice(terms, length, p=row) for row in mixtures @ chances]
    return documents_of(lists), chances


def numbered_sample(documents):
    terms = pa.array([f"{term:04}" for term in range(documents.terms.max() + 1)])
    return Sample(documents, terms, terms, documents.size)


def sample_of_texts(texts):
    tokens = tokenize(pa.array(texts), TextOptions())
    terms, firsts, numbers = np.unique(
        tokens.terms.to_pylist(), return_index=True, return_inverse=True
    )
    documents = documents_of(np.split(numbers[tokens.word_ids], tokens.offsets[1:-1]))
    spellings = Spellings(tokens.word_ids, tokens.words)
    return Sample(documents, pa.array(terms), tokens.words.take(firsts), len(texts), spellings)
