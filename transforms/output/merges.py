"""From the id that a topic once had to the id that it has after its merges."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def followed(ids: NDArray[np.int64], merges: NDArray[np.int64]) -> NDArray[np.int64]:
    """`merges` has a row for each: the id that went, and the id that it became.

    >>> followed(np.array([1, 2, 3, 9]), np.array([[1, 2], [2, 3]])).tolist()
    [3, 3, 3, 9]
    """
    if not len(merges):
        return ids
    gone, into = merges[np.argsort(merges[:, 0])].T

    def step(ids: NDArray[np.int64]) -> NDArray[np.int64]:
        places = np.minimum(np.searchsorted(gone, ids), len(gone) - 1)
        return np.where(gone[places] == ids, into[places], ids)

    for _ in range(len(gone).bit_length()):  # each step doubles the reach
        into, before = step(into), into
        if (into == before).all():
            break
    return step(ids)


def with_final_ids(rows: pa.Table, merges: pa.Table) -> pa.Table:
    """The same rows with each `topic_id` followed through a run's `merges/`."""
    if not (rows and merges):
        return rows
    pairs = np.column_stack([merges["topic_id"], merges["merged_into"]])
    ids = rows["topic_id"]
    final = pa.array(followed(ids.fill_null(-1).to_numpy(), pairs), mask=ids.is_null().to_numpy())
    return rows.set_column(rows.column_names.index("topic_id"), "topic_id", final)


def summed_timeline(timeline: pa.Table) -> pa.Table:
    """One row for each topic and slot, in that order. Merges and late posts make several."""
    cell = ["topic_id", "slot_start"]
    sums = timeline.group_by([*cell, "key"]).aggregate([("posts", "sum")])
    rows = sums.rename_columns({"posts_sum": "posts"}).select(timeline.column_names)
    return rows.sort_by([(name, "ascending") for name in cell])
