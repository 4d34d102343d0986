"""The input's columns, from each interface to the assignments."""

from typing import Any

import apache_beam as beam
import pyarrow as pa
import pytest
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms.window import TimestampedValue

import topictide
from pipelines.runner import Runner

ROWS = [
    {
        "id": "5.68E+17",
        "created_at": 1_700_000_000 + number,
        "head": ["river flood", "cup final"][number % 2],
        "more": "tonight",
        "by": f"user{number % 3}",
        "score": number,
    }
    for number in range(12)
]
NAMED = {"text_field": ["head", "more"], "author_field": "by", "keep": ["score"]}
EXPECTED = [(f"{row['head']}\ntonight", row["by"], str(row["score"])) for row in ROWS]


def carried(table):
    return [(row["text"], row["author"], row["input_score"]) for row in table.to_pylist()]


@pytest.mark.parametrize("run", [topictide.stream, topictide.mfw])
def test_columns_reach_the_assignments(run):
    result = run(ROWS, topics=2, **NAMED)
    assert carried(result.assignments) == EXPECTED
    assert result.counts["clustered"] == len(ROWS)  # a rounded id makes no duplicates
    assert result.join(pa.Table.from_pylist(ROWS))["topic_id"].null_count == 0


@pytest.mark.parametrize("run", [topictide.stream, topictide.mfw])
def test_a_duplicate_has_the_same_author(run):
    rows = [ROWS[0] | {"id": "1", "by": author} for author in ("ann", "bob", "ann")]
    assert run([*rows, ROWS[1]], topics=2, **NAMED).counts["duplicate"] == 1


@pytest.mark.parametrize("name", ["label", "place"])
def test_a_kept_field_may_have_a_name_that_the_stream_uses_inside(name):
    rows = [row | {name: "kept"} for row in ROWS]
    found = topictide.stream(rows, text_field="head", keep=name).assignments
    assert found[name].to_pylist() == ["kept"] * len(ROWS)


def test_detect_topics_carries_columns():
    with Runner([]).pipeline() as pipeline:
        stamp = beam.Map(lambda row: TimestampedValue(row, row["created_at"]))
        found = pipeline | beam.Create(ROWS) | stamp | topictide.DetectTopics(**NAMED)
        assert_that(found.assignments | beam.FlatMap(carried), equal_to(EXPECTED))


def test_a_corpus_transform_carries_columns():
    rows = [{"id": n, "text": t, "author": a, "score": int(n)} for t, a, n in EXPECTED]
    elements = [*rows[:6], pa.Table.from_pylist(rows[6:])]
    cluster = topictide.ClusterByWordsets(topictide.Mfw(topics=2), keep=["score"])
    with Runner([]).pipeline() as pipeline:
        found = pipeline | beam.Create(elements).with_output_types(Any) | cluster
        assert_that(found.assignments | beam.FlatMap(carried), equal_to(EXPECTED))
