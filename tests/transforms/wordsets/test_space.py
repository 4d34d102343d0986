import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer

from tests.transforms.wordsets.helper import planted
from transforms.wordsets import space
from transforms.wordsets.matrices import unit_rows
from transforms.wordsets.vocabulary import all_terms, term_weights


def test_weights_are_scikit_learns():
    _, _, counts, idf = all_terms(planted([20, 20])[0].counts)
    expected = TfidfTransformer(sublinear_tf=True, smooth_idf=False).fit_transform(counts)
    np.testing.assert_allclose(term_weights(counts, idf).toarray(), expected.toarray(), atol=1e-6)


def test_the_space_is_that_of_an_exact_svd():
    _, _, counts, idf = all_terms(planted([20, 10, 10])[0].counts)
    weights = term_weights(counts, idf)
    fitted, (_, places) = space.fit_space(weights, idf, 64, seed=0)
    scaled = weights.toarray() / np.sqrt(1 + idf)
    totals = scaled.sum(axis=0)
    damped = scaled * (totals + totals.mean()) ** -space._COMMON_WORD_DAMPING
    left, values, _ = np.linalg.svd(damped, full_matrices=False)
    directions = unit_rows(left * values**2)
    expected = unit_rows(directions - directions.mean(axis=0))
    np.testing.assert_allclose(places @ places.T, expected @ expected.T, atol=1e-3)
    assert np.array_equal(fitted.locate(weights), places)
