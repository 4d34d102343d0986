"""How well a clustering agrees with labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from sklearn import metrics

Column: TypeAlias = Sequence[object] | NDArray[np.generic] | pa.Array | pa.ChunkedArray


@dataclass(frozen=True)
class Agreement:
    """Every score is 1 for a perfect clustering."""

    nmi: float  # normalized by the arithmetic mean of the two entropies
    ari: float
    accuracy: float  # under the best one-to-one pairing of clusters with classes
    purity: float
    f: float  # each class's best F1 with any cluster, weighted by the class's size
    clusters: int  # not counting the unassigned rows
    classes: int
    rows: int
    unassigned: int


def agreement(labels: Column, clusters: Column) -> Agreement:
    """Compare two parallel, non-empty columns. Rows with a null cluster count as one cluster.

    >>> agreement(["a", "a", "b", "b"], [7, 7, 7, None]).accuracy
    0.75
    """
    truth, _ = _numbered(labels)
    guess, unassigned = _numbered(clusters)
    shared = sparse.coo_array(metrics.cluster.contingency_matrix(truth, guess, sparse=True))
    class_sizes, cluster_sizes = np.bincount(truth), np.bincount(guess)
    f1 = shared.copy()
    f1.data = 2 * shared.data / (class_sizes[shared.row] + cluster_sizes[shared.col])
    return Agreement(
        nmi=float(metrics.normalized_mutual_info_score(truth, guess)),
        ari=float(metrics.adjusted_rand_score(truth, guess)),
        accuracy=_best_pairing(shared) / len(truth),
        purity=float(shared.max(axis=0).sum() / len(truth)),
        f=float(f1.max(axis=1).toarray().ravel() @ class_sizes / len(truth)),
        clusters=len(cluster_sizes) - bool(unassigned),
        classes=len(class_sizes),
        rows=len(truth),
        unassigned=unassigned,
    )


def event_f1(labels: Column, clusters: Column, all_clusters: Column) -> float:
    """Each label's best F1 with any one cluster, averaged over the labels.

    `all_clusters` has the unlabelled rows too, so that they count against a cluster's precision.

    >>> event_f1(["a", "a", "b"], [7, 7, None], [7, 7, None, 7, 7, 7, 7])
    0.25
    """
    truth, _ = _numbered(labels)
    names, sizes = pc.value_counts(_as_arrow(all_clusters).drop_null()).flatten()
    guess = np.asarray(pc.index_in(_as_arrow(clusters), value_set=names).fill_null(-1))
    (label, cluster), shared = np.unique([truth, guess], axis=1, return_counts=True)
    label_sizes, best = np.bincount(truth), np.zeros(truth.max() + 1)
    f1 = 2 * shared / (label_sizes[label] + np.append(sizes, np.inf)[cluster])
    np.maximum.at(best, label, f1)
    return float(best.mean())


def _as_arrow(column: Column) -> pa.Array | pa.ChunkedArray:
    return column if isinstance(column, pa.Array | pa.ChunkedArray) else pa.array(column)


def _numbered(column: Column) -> tuple[NDArray[np.int32], int]:
    """The column's values numbered from 0, null among them, and how many are null."""
    values = _as_arrow(column)
    return np.asarray(pc.index_in(values, value_set=pc.unique(values))), values.null_count


def _best_pairing(shared: sparse.coo_array) -> int:
    """The most rows that a one-to-one pairing gets right, without a dense table of all pairs."""
    # The solver must pair every class, so each gets a spare cluster of its own. It reads a weight
    # of 0 as no edge, so every weight is raised by 1.
    classes = shared.shape[0]
    raised = shared.copy()
    raised.data += 1
    weights = sparse.hstack([raised, sparse.eye_array(classes)], format="csr")
    return int(weights[min_weight_full_bipartite_matching(weights, maximize=True)].sum()) - classes
