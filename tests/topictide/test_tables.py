import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from topictide.tables import input_paths
from transforms.errors import UserError
from transforms.sources import ReadOptions, plan_splits, read_split

TEXTS = ["red fox", None, "blue jay"]
NOON = dt.datetime(2024, 5, 18, 12, tzinfo=dt.UTC)
HOURS = [NOON + dt.timedelta(hours=hour) for hour in range(3)]


@pytest.fixture
def read(tmp_path):
    def read(data, **reading):
        options = ReadOptions(**reading)
        splits = plan_splits(input_paths(data, tmp_path / "table.parquet"), options)
        chunks = (chunk for split in splits for chunk in read_split(split, options))
        rows = pa.concat_tables(chunk.rows for chunk in chunks)
        return rows.drop_columns(["author", "link"]).to_pydict()

    return read


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"text": TEXTS}, index=[7, 7, 2]),
        pd.DataFrame({"text": ["red fox", np.nan, "blue jay"], 0: [1, "a", [2]]}, dtype=object),
        pd.DataFrame({"text": pd.Categorical(TEXTS), "odd": [{}, {}, {}], "z": [1j, 2j, 3j]}),
        pd.Series(TEXTS, name="headline"),
        pl.DataFrame({"text": TEXTS, "kind": pl.Series(["a", "b", "a"], dtype=pl.Categorical)}),
        pl.LazyFrame({"text": TEXTS}),
        pl.Series(TEXTS),
        pa.table({"text": pa.array(TEXTS, pa.string_view())}),
        pa.table({"text": TEXTS}).to_reader(),
        pa.record_batch({"text": TEXTS}),
        pa.array(TEXTS),
        {"text": TEXTS},
        [{"text": "red fox"}, {"other": 1}, {"text": "blue jay"}],
    ],
    ids=lambda data: type(data).__name__,
)
def test_every_kind_of_table_gives_the_same_rows(read, data):
    assert read(data) == {"id": ["1", "2", "3"], "text": ["red fox", "", "blue jay"]}


def test_mixed_values_are_read_as_people_write_them(read):
    frame = pd.DataFrame(
        {"id": [2**70, "b", 3.0, 4], "text": [1984, "half \ud83d", pd.NA, b"bytes"]}, dtype=object
    )
    assert read(frame) == {
        "id": [str(2**70), "b", "3", "4"],
        "text": ["1984", "half \ufffd", "", "bytes"],
    }


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        (pd.RangeIndex(3, name="number"), ["0", "1", "2"]),
        (pd.Index(["a", "b", "c"]), ["a", "b", "c"]),
        (pd.Index(["a", "a", "c"], name="author"), ["1", "2", "3"]),
        (pd.DatetimeIndex(HOURS), ["1", "2", "3"]),
    ],
)
def test_an_index_of_unique_labels_is_the_id(read, index, ids):
    assert read(pd.DataFrame({"text": TEXTS}, index=index))["id"] == ids


@pytest.mark.parametrize(
    "index",
    [
        pd.DatetimeIndex(HOURS),
        pd.DatetimeIndex(HOURS, name="when").tz_convert("Asia/Tokyo"),
        pd.period_range("2024-05-18 12:00", periods=3, freq="h"),
        pd.MultiIndex.from_arrays([[1, 1, 2], HOURS]),
    ],
)
def test_an_index_of_times_is_the_time(read, index):
    assert read(pd.DataFrame({"text": TEXTS}, index=index), timed=True)["created_at"] == HOURS


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([NOON, int(HOURS[1].timestamp()), HOURS[2].isoformat()], HOURS),
        ([NOON, int(HOURS[1].timestamp()), HOURS[2]], HOURS),
        ([NOON.date(), *HOURS[1:]], [NOON.replace(hour=0), *HOURS[1:]]),
    ],
)
@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_times_of_mixed_types_keep_their_values(read, kind, times, expected):
    assert read(kind({"text": TEXTS, "created_at": times}), timed=True)["created_at"] == expected


def test_paths_stay_paths(tmp_path):
    spaced = tmp_path / "may posts.csv"
    spaced.touch()
    assert input_paths(spaced, tmp_path / "unused") == [str(spaced)]
    assert input_paths(tmp_path.glob("*.csv"), tmp_path / "unused") == [str(spaced)]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (["The first text.", "The second text " * 100], "If these are texts"),
        ([], "empty"),
        (42, "This int is no input"),
        ({"text": "one text"}, "list of values"),
        ({"text": ["a"], "id": []}, "differ in length"),
    ],
)
def test_what_is_no_table_is_named(read, data, said):
    with pytest.raises(UserError, match=said):
        read(data)


def test_two_columns_of_one_name_are_an_error(read):
    with pytest.raises(UserError, match="two columns are called 'text'"):
        read(pd.DataFrame([["a", "b"]], columns=["text", "text"]))
