import json

import apache_beam as beam
import pyarrow as pa
import pytest

from pipelines import lda
from pipelines.runner import Runner
from tests.transforms.corpus.helper import THEMES, themed_rows
from transforms.corpus import assignments, survey
from transforms.corpus.beam import FindTopics
from transforms.errors import UserError
from transforms.lda.beam import FindLdaTopics
from transforms.lda.method import Lda
from transforms.output.datasets import read_dataset, write_part

METHOD = Lda(topics=(2, 3), iterations=50, alpha=0.1)
DATASETS = ("topics", "itemsets", "assignments", "topic_words", "comparison", "shares")


def write(table, folder, name):
    write_part(folder, name, str(hash(str(table.to_pylist()))), table)


def find(elements, folder, transform=FindLdaTopics, **more):
    with Runner([]).pipeline() as pipeline:
        documents = pipeline | beam.Create(elements)
        found = documents | transform(METHOD, scratch=str(folder / "scratch"), **more)
        for name in DATASETS:
            getattr(found, name) | name >> beam.Map(write, str(folder), name)
    return read(folder)


def read(folder):
    written = (name for name in DATASETS if (folder / name).exists())
    return {name: sorted(read_dataset(str(folder), name).to_pylist(), key=str) for name in written}


def test_dicts_and_tables_in_any_order_and_pieces_give_the_same_topics(tmp_path, monkeypatch):
    rows = themed_rows(90)
    expected = find(rows, tmp_path / "dicts")
    assert {frozenset(topic["keywords"][:6]) for topic in expected["topics"]} == {
        frozenset(theme) for theme in THEMES
    }
    assert not list((tmp_path / "dicts" / "scratch").iterdir())

    monkeypatch.setattr("transforms.corpus.pieces.SHARD_ROWS", 7)
    monkeypatch.setattr(survey, "SLICE_ROWS", 20)
    monkeypatch.setattr(assignments, "GROUP_ROWS", 20)
    rows = [{"id": int(row["id"]), "text": row["text"]} for row in reversed(rows)]
    pieces = [pa.Table.from_pylist(rows[:50]), pa.RecordBatch.from_pylist(rows[50:80]), *rows[80:]]
    assert find(pieces, tmp_path / "tables", FindTopics) == expected


def test_it_gives_what_the_command_writes_with_whole_phrases_as_labels(tmp_path, monkeypatch):
    monkeypatch.setattr("transforms.corpus.pieces.SHARD_ROWS", 20)
    names = ["Bank of England", "state of the art", "war and peace"]
    rows = [
        {"id": str(n), "text": f"{names[n % 3]}. Of {names[n % 3]}.", "score": str(2000 + n % 2)}
        for n in range(60)
    ]
    found = find(rows, tmp_path / "beam", by="score")
    assert {topic["label"] for topic in found["topics"]} == {name.lower() for name in names}
    assert len(found["shares"]) == 6

    source = tmp_path / "in.jsonl"
    source.write_text("".join(json.dumps(row) + "\n" for row in rows))
    flags = ["--topics", "2,3", "--iterations", "50", "--alpha", "0.1", "--by", "score"]
    assert lda.main(["--input", str(source), "--output", str(tmp_path / "run"), *flags]) == 0
    assert read(tmp_path / "run") == found


def test_missing_and_binary_texts_keep_their_rows(tmp_path):
    odd = {"none": None, "nan": float("nan"), "bytes": b"river"}
    rows = [
        *themed_rows(30),
        *({"id": name, "text": text} for name, text in odd.items()),
    ]
    found = {row["id"]: (row["text"], row["reason"]) for row in find(rows, tmp_path)["assignments"]}
    assert [found[name] for name in odd] == [("", "empty"), ("", "empty"), ("river", None)]


@pytest.mark.parametrize(
    ("elements", "message"), [([], "no documents"), ([{"body": "river"}], "with id and text")]
)
def test_input_that_is_no_corpus_is_refused(tmp_path, elements, message):
    with pytest.raises(UserError, match=message):
        find(elements, tmp_path)


@pytest.mark.parametrize(
    "settings",
    [
        {"topics": 0},
        {"topics": 2.5},
        {"alpha": 0},
        {"min_support": 9, "max_support": 3},
        {"topics": []},
        {"topics": "10"},
        {"topics": range(1, 14)},
        {"topics": [5, 1001]},
        {"preset": "best"},
    ],
)
def test_settings_are_checked_at_once(settings):
    with pytest.raises(UserError):
        Lda(**settings)
