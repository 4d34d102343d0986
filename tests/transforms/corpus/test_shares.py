from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.stats import binomtest

from transforms.corpus.groups import GroupBy
from transforms.corpus.shares import interval, topic_shares
from transforms.output.datasets import read_dataset, read_parts, write_part

TOPICS = 4
PLACES = {
    "north": ["north"],
    "south": ["south"],
    '["north", "east"]': ["north", "east"],
    None: [None],
}


def invented_rows(seed):
    random = np.random.default_rng(seed)
    weights = random.dirichlet(np.full(TOPICS, 0.3), 200).astype(np.float32)
    return [
        {"place": random.choice(list(PLACES))}
        | ({"topic_id": own.argmax(), "weights": own} if random.random() < 0.9 else {})
        for own in weights
    ]


def shares_of(folder, rows, part_rows, has_weights):
    schema = pa.schema(
        {"place": pa.string(), "topic_id": pa.int64(), "weights": pa.list_(pa.float32())}
    )
    write_part(str(folder), "topics", "0", pa.table({"topic_id": range(TOPICS)}))
    for start in range(0, len(rows), part_rows):
        part = pa.Table.from_pylist(rows[start : start + part_rows], schema)
        write_part(str(folder), "assignments", str(start), part)
    parts, by = partial(read_parts, str(folder), "assignments"), GroupBy("place", None)
    topics = len(read_dataset(str(folder), "topics"))
    return topic_shares(parts, topics, by, "place", has_weights=has_weights)[0]


@pytest.mark.parametrize("has_weights", [True, False])
def test_shares_are_plain_means_in_any_order_and_parts(tmp_path, has_weights):
    rows = invented_rows(0)
    found = shares_of(tmp_path / "whole", rows, 200, has_weights)
    assert found == shares_of(tmp_path / "parts", rows[::-1], 7, has_weights)
    assert pd.unique(found["group"].to_numpy())[[0, -1]].tolist() == ["north", None]
    assert len(found) == 4 * TOPICS
    for row in found.to_pylist():
        own = [each for each in rows if "weights" in each and row["group"] in PLACES[each["place"]]]
        mains = [each["topic_id"] == row["topic_id"] for each in own]
        counted = [each["weights"][row["topic_id"]] for each in own] if has_weights else mains
        assert (row["documents"], row["group_documents"]) == (sum(mains), len(own))
        assert row["share"] == pytest.approx(np.mean(counted), abs=1e-6)
        if not has_weights:
            wilson = binomtest(sum(mains), len(own)).proportion_ci(method="wilson")
            assert (row["low"], row["high"]) == pytest.approx(wilson, abs=1e-6)


@pytest.mark.parametrize("size", [3, 20, 500])
@pytest.mark.parametrize("shape", [(0.05, 1.5), (1, 2)])
def test_the_interval_of_weights_holds_the_truth_95_times_in_100(size, shape):
    weights = np.random.default_rng(size).beta(*shape, (2000, size))
    low, high = interval(weights.mean(axis=1), (weights**2).mean(axis=1), np.array(size))
    truth = shape[0] / sum(shape)
    coverage = ((low <= truth) & (truth <= high)).mean()
    assert 0.93 < coverage <= (0.97 if size == 500 else 1)
