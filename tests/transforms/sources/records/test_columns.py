"""Several texts, authors, links and kept fields, alike in every container."""

import csv
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.transforms.sources.reading import jsonl, post, read, write
from transforms.errors import UserError


def as_csv(folder, records):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return write(folder, "a.csv", text.getvalue())


def as_parquet(folder, records):
    pq.write_table(pa.Table.from_pylist(records), folder / "a.parquet")
    return folder / "a.parquet"


def as_lines(folder, records):
    return write(folder, "a.jsonl", jsonl(records))


def as_many_lines(folder, records):
    return as_lines(folder, 70 * records)


nested = pytest.mark.parametrize("store", [as_parquet, as_lines, as_many_lines])
everywhere = pytest.mark.parametrize("store", [as_csv, as_parquet, as_lines, as_many_lines])


@everywhere
def test_several_texts_are_joined(tmp_path, store):
    pairs = [("top", "rest"), (None, "rest"), ("top", ""), ("", None)]
    path = store(tmp_path, [post(n, head=a, more=b) for n, (a, b) in enumerate(pairs)])
    texts = read(path, text_field="head, More").column("text")
    assert texts[:4] == ["top\nrest", "rest", "top", ""]


@everywhere
def test_a_name_may_have_a_comma(tmp_path, store):
    path = store(tmp_path, [post(1, **{"What, and why?": "because"})])
    assert read(path, text_field="What, and why?").rows[0]["text"] == "because"
    assert read(path, text_field='"What, and why?",text').rows[0]["text"] == "because\npost 1"


@everywhere
def test_kept_fields_are_strings(tmp_path, store):
    records = [post(1, likes=3, Score=0.25, place="Cork"), post(2, likes=0, Score=2.5, place=None)]
    rows = read(store(tmp_path, records), keep=["id", "likes", "Score", "place", "likes"]).rows
    assert [list(row.items())[3:] for row in rows[:2]] == [
        [("likes", "3"), ("input_Score", "0.25"), ("place", "Cork")],
        [("likes", "0"), ("input_Score", "2.5"), ("place", None)],
    ]


@nested
def test_kept_containers_are_json(tmp_path, store):
    path = store(tmp_path, [post(1, tags=["a", "é"], geo={"x": 1}, place={"name": "Cork"})])
    row = read(path, keep=["tags", "geo", "place.name"]).rows[0]
    assert (row["tags"], row["geo"], row["place.name"]) == ('["a", "é"]', '{"x": 1}', "Cork")


@everywhere
def test_authors_and_links(tmp_path, store):
    records = [post(1, Username="ann", URL="https://a.example/1", by="x")]
    records += [post(2, Username=" ", URL="javascript:alert(1)", by="y")]
    result = read(store(tmp_path, records))
    assert result.column("author")[:2] == ["ann", None]
    assert result.column("link")[:2] == ["https://a.example/1", None]
    assert read(store(tmp_path, records), author_field="by").column("author")[:2] == ["x", "y"]


@nested
def test_an_account_may_be_an_object(tmp_path, store):
    path = store(tmp_path, [post(1, user={"id": 5, "screen_name": "ann"})])
    assert read(path).rows[0]["author"] == "ann"


@everywhere
@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"text_field": "text,typo"}, "--text-field"),
        ({"keep": ["typo"]}, "--keep"),
        ({"author_field": "typo"}, "--author-field"),
    ],
)
def test_a_field_that_no_record_has_is_an_error(tmp_path, store, options, flag):
    with pytest.raises(UserError, match=f"'typo'.*created_at.*{flag}"):
        read(store(tmp_path, [post(1)]), **options)
