import numpy as np
import pytest
from scipy.sparse import random_array

from transforms.threads import map_on_cores
from transforms.wordsets import products


@pytest.mark.parametrize("width", [1, 7, 64, 70])
def test_products_and_sums_are_numpys(width, monkeypatch):
    monkeypatch.setattr(products, "_BLOCK_ROWS", 8)
    random = np.random.default_rng(width)
    matrix = random_array((30, 20), density=0.3, format="csr", dtype=np.float32, rng=random)
    right, left = (random.random((rows, width), np.float32) for rows in (20, 30))
    groups = random.permutation(np.arange(30) % 4)
    members = groups == np.arange(4)[:, None]
    for found, expected in [
        (products.product(matrix, right), matrix.toarray() @ right),
        (products.product(matrix.T.tocsr(), left, map_on_cores), matrix.toarray().T @ left),
        (products.group_sums(left, groups), members @ left),
        (products.cluster_sums(matrix, groups - 1), members[1:] @ matrix.toarray()),
    ]:
        np.testing.assert_allclose(found, expected, rtol=1e-5)
