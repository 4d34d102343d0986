import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.transforms.sources.reading import NOON, post, read, utc
from transforms.errors import UserError
from transforms.sources import ReadOptions, plan_splits, read_split
from transforms.sources.files import splits

TIME = utc(2024, 1, 31, 12)


def stored(tmp_path, data, **options):
    table = pa.Table.from_pandas(data) if isinstance(data, pd.DataFrame) else pa.table(data)
    pq.write_table(table, tmp_path / "a.parquet", **options)
    return tmp_path / "a.parquet"


@pytest.mark.parametrize(
    "column",
    [
        pa.array(["12", None], pa.large_string()),
        pa.array(["12", None], pa.string_view()),
        pa.array(["12", None]).dictionary_encode(),
        pa.array([b"12", None]),
        pa.array([12, None], pa.uint8()),
        pa.array([12.0, float("nan")], pa.float32()),
        pa.array([12, None], pa.decimal128(20, 0)),
    ],
    ids=lambda column: str(column.type),
)
def test_any_plain_type_is_an_id_a_text_or_a_key(tmp_path, column):
    path = stored(tmp_path, dict.fromkeys(["id", "text", "lang"], column))
    assert read(path, timed=False, key_field="lang").rows == [
        {"id": "12", "text": "12", "key": "12"},
        {"id": "a.parquet:2", "text": "", "key": None},
    ]


@pytest.mark.parametrize(
    "column",
    [
        pa.array([TIME, None], pa.timestamp("ns")),
        pa.array([TIME, None], pa.timestamp("s", "Asia/Tokyo")),
        pa.array([NOON, None]).dictionary_encode(),
        pa.array([1706702400, None]),
        pa.array([1706702400000.0, float("nan")]),
    ],
    ids=lambda column: str(column.type),
)
def test_types_of_time(tmp_path, column):
    result = read(stored(tmp_path, {"text": ["a", "b"], "created_at": column}))
    assert (result.column("created_at"), result.rejected_at) == ([TIME], [2])


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        (pd.Index(["x", "y"], name="paper"), ["x", "y"]),
        (pd.RangeIndex(10, 30, 10, name="id"), ["10", "20"]),
        (pd.Index([5, 3]), ["1", "2"]),
    ],
)
def test_a_named_index_is_the_id(tmp_path, index, ids):
    frame = pd.DataFrame({"text": ["a", "b"], 3: [1, 2]}, index=index).rename(columns=str)
    assert read(stored(tmp_path, frame), timed=False).column("id") == ids


def test_the_only_timestamps_are_the_time(tmp_path):
    frame = pd.DataFrame({"text": ["a"]}, index=pd.DatetimeIndex([TIME], name="when"))
    assert read(stored(tmp_path, frame)).rows == [{"id": "1", "text": "a", "created_at": TIME}]


def test_nested_tweets(tmp_path):
    original = {"text": "br…", "extended_tweet": {"full_text": "bridge"}, "user": {"likes": 1}}
    frame = pd.DataFrame(
        [
            post(1, created_at=TIME, text="RT @a: br…", retweeted_status=original),
            post(2, created_at=TIME, referenced_tweets=[{"type": "retweeted", "text": "flood"}]),
            post(3, created_at=TIME, user={"lang": "en"}),
        ]
    )
    result = read(stored(tmp_path, frame), key_field="user.lang")
    assert result.column("text") == ["RT @a: bridge", "flood", "post 3"]
    assert result.column("key") == [None, None, "en"]
    assert result.column("created_at") == [TIME] * 3


def test_a_column_of_lists_is_no_text(tmp_path):
    with pytest.raises(UserError, match="--text-field"):
        read(stored(tmp_path, {"text": [["a"]]}), timed=False)


def test_row_groups_become_splits(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "SPLIT_BYTES", 500)
    path = stored(tmp_path, {"text": [f"text {n}" for n in range(1, 501)]}, row_group_size=30)
    assert len(plan_splits([str(path)], ReadOptions())) > 3
    assert read(path, timed=False).rows == [
        {"id": f"{n}", "text": f"text {n}"} for n in range(1, 501)
    ]


def test_long_documents_come_in_bounded_chunks(tmp_path):
    [split] = plan_splits([str(stored(tmp_path, {"text": ["a" * 10**6] * 30}))], ReadOptions())
    chunks = list(read_split(split, ReadOptions()))
    assert sum(len(chunk.rows) for chunk in chunks) == 30
    assert max(chunk.rows.nbytes for chunk in chunks) <= 8 << 20


def test_strings_that_are_not_utf8_are_an_error(tmp_path):
    with pytest.raises(UserError, match="cannot be read"):
        read(stored(tmp_path, {"text": pa.array([b"caf\xe9"]).view(pa.string())}), timed=False)
