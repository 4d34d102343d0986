"""Each topic's share of each group of documents, from the assignments, a part at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from transforms.corpus.groups import DocumentGroups, GroupBy, find_groups
from transforms.output import schemas

# Weights are added up as whole numbers of this unit, so that the order of the rows cannot matter.
_UNIT = 2.0**-30
_ROWS_AT_ONCE = 8_192
_DOUBT_DOCUMENTS = 8
_Z_95 = 1.959964

Parts = Callable[[list[str]], Iterable[pa.Table]]  # the assignments, with at least those columns


def topic_shares(
    parts: Parts, topics: int, by: GroupBy, column: str, *, has_weights: bool
) -> tuple[pa.Table, DocumentGroups]:
    """The rows of shares/, and the groups found in that column of assignments/.

    A document counts by its `weights` if the method has them, or else wholly for its topic.
    """
    documents_by_value: Counter[str] = Counter()
    for rows in _assigned(parts, [column]):
        values, counts = pc.value_counts(rows[column].drop_null()).flatten()
        documents_by_value.update(dict(zip(values.to_pylist(), counts.to_pylist(), strict=True)))
    groups = find_groups(by, documents_by_value)

    # The last row is for the documents that are in no group.
    mains, sums, squares = np.zeros((3, len(groups.names) + 1, topics), np.int64)
    for rows in _assigned(parts, [column, "weights"] if has_weights else [column]):
        present, members = _membership(rows[column], groups)
        main = (np.ones(len(rows), np.int64), rows["topic_id"].to_numpy(), np.arange(len(rows) + 1))
        mains[present] += (members @ sparse.csr_array(main, shape=(len(rows), topics))).toarray()
        if has_weights:
            weights = rows["weights"].flatten().to_numpy().reshape(-1, topics).astype(np.float64)
            sums[present] += members @ np.rint(weights / _UNIT).astype(np.int64)
            squares[present] += members @ np.rint(weights**2 / _UNIT).astype(np.int64)

    filled = np.flatnonzero(mains.any(axis=1))
    mains, sizes = mains[filled], mains[filled].sum(axis=1, keepdims=True)
    shares, mean_squares = (
        (total[filled] * _UNIT if has_weights else mains) / sizes for total in (sums, squares)
    )
    low, high = interval(shares, mean_squares, sizes)
    columns = {
        "group": pa.array([*groups.names, None], pa.string()).take(np.repeat(filled, topics)),
        "topic_id": np.tile(np.arange(topics), len(filled)),
        "share": shares.ravel(),
        "low": low.ravel(),
        "high": high.ravel(),
        "documents": mains.ravel(),
        "group_documents": np.repeat(sizes, topics),
    }
    return pa.table(columns, schemas.SHARES), groups


def interval(
    shares: NDArray[np.float64], mean_squares: NDArray[np.float64], sizes: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A 95% interval for the mean of `sizes` weights. For ones and zeros it is Wilson's.

    Weights in between vary less than ones and zeros, and so count as more documents. A few
    documents of the greatest variance are added, as a small group may by chance have no heavy one.
    """
    most = shares * (1 - shares)
    variance = (mean_squares - shares**2).clip(0, most)
    ratio = np.divide(variance, most, out=np.ones_like(most), where=most > 0)
    step = _Z_95**2 / sizes * (sizes * ratio + _DOUBT_DOCUMENTS) / (sizes + _DOUBT_DOCUMENTS)
    middle, reach = shares + step / 2, np.sqrt(step * most + step**2 / 4)
    low, high = (middle - reach) / (1 + step), (middle + reach) / (1 + step)
    return low.clip(0, shares), high.clip(shares, 1)


def _assigned(parts: Parts, columns: list[str]) -> Iterator[pa.RecordBatch]:
    for part in parts(["topic_id", *columns]):
        yield from part.filter(part["topic_id"].is_valid()).to_batches(_ROWS_AT_ONCE)


def _membership(
    values: pa.StringArray, groups: DocumentGroups
) -> tuple[NDArray[np.int64], sparse.sparray]:
    """The groups that these documents are in, and for each a row with a 1 for its documents."""
    encoded = values.dictionary_encode(null_encoding="encode")
    no_group = [len(groups.names)]
    lists = [groups.of_value.get(value) or no_group for value in encoded.dictionary.to_pylist()]
    own = pa.array(lists, pa.list_(pa.int64())).take(encoded.indices)
    present, rows = np.unique_inverse(own.flatten().to_numpy())
    layout = (np.ones(len(rows), np.int64), rows, own.offsets.to_numpy())
    return present, sparse.csc_array(layout, shape=(len(present), len(values)))
