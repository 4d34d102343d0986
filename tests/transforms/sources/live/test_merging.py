import numpy as np
import pyarrow as pa
import pytest

from transforms.output.schemas import TIME
from transforms.sources import times_of
from transforms.sources.live.merging import NEIGHBOURS, Lane, take_due

START = 1_700_000_000_000_000


def merged(partitions, rng):
    """Hands the partitions' dates over in random lots, as a broker would."""
    lanes, places, dates = [Lane() for _ in partitions], [0] * len(partitions), []
    while not all(lane.is_at_end for lane in lanes):
        number = rng.integers(len(lanes))
        lot = partitions[number][places[number] :][: rng.integers(1, 200)]
        if len(lot):
            rows = pa.table({"created_at": pa.array(lot, TIME)})
            lanes[number].add(rows, places[number] + np.arange(len(lot)))
        places[number] += len(lot)
        lanes[number].is_at_end = places[number] == len(partitions[number])
        while rows := take_due(lanes, 50):
            dates += times_of(rows).tolist()
    return np.array(dates)


@pytest.mark.parametrize("seed", range(5))
def test_partitions_come_out_sorted_whatever_a_few_wrong_dates_say(seed):
    rng = np.random.default_rng(seed)
    dates, owners = START + np.arange(2_000), rng.choice(4, 2_000, p=[0.8, 0.15, 0.05, 0])
    assert (merged([dates[owners == n] for n in range(4)], rng) == dates).all()

    wrong = rng.choice(2_000, 6, replace=False)
    dates[wrong] = [0, 0, START - 10**9, START + 10**9, START + 10**9, 4 * START]
    found = merged([dates[owners == n] for n in range(4)], rng)
    assert sorted(found) == sorted(dates)
    # An old date hurries a few of its neighbours, who can wait. None is held back.
    found = found[~np.isin(found, dates[wrong])]
    is_hurried = found > np.minimum.accumulate(found[::-1])[::-1]
    assert is_hurried.sum() <= 3 * NEIGHBOURS // 2
