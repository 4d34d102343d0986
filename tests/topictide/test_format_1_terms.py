"""Runs stored by release 0.1.0 go on with the terms that they were made with.

`format_1_terms.zip` has an mfw, an lda and a stream run of `ROWS`, each with `with_terms`. The
texts are invented, and have words that later rules read differently. Never make it again.
"""

import shutil
from pathlib import Path

import pyarrow as pa
import pytest

import topictide

TEXTS = [
    "US-China talks on CO2 and 5G<br />IT staff\\nmeet, hiring C++ at $F #Coronavid19",
    "الفيروس في غزة وغزة ولبنان وزير كورونا بزاف",
    "Lehrer:innen streiken nicht b'Montag #COVID__19 CO₂",
]
ROWS = [
    {"id": str(number), "created_at": 1_700_000_000 + number, "text": TEXTS[number % 3]}
    for number in range(12)
]


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1_terms.zip"), tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["mfw", "lda"])
def test_a_model_assigns_as_before(stored, name):
    before = topictide.open_run(stored / name).assignments
    after = getattr(topictide, name)(ROWS, model=stored / name, with_terms=True).assignments
    assert after.select(before.column_names).to_pylist() == before.to_pylist()


def test_a_run_joins_a_table_whose_titles_it_never_read(stored):
    run = topictide.open_run(stored / "mfw")
    table = pa.Table.from_pylist([row | {"title": "unread", "author": "ann"} for row in ROWS])
    assert run.join(table)["topic_id"] == run.assignments["topic_id"]


@pytest.mark.parametrize(
    "more",
    [
        {"title": "unread", "author": "ann"},
        {"title": "unread", "subreddit": "news", "author": "ann"},
    ],
    ids=["titled", "reddit"],
)
def test_a_stream_knows_its_posts_again(stored, more):
    posts = [*ROWS, {"id": "new", "created_at": 1_700_000_020, "text": "river flood"}]
    if "subreddit" in more:
        posts = [
            {"id": row["id"], "created_utc": row["created_at"], "selftext": row["text"]}
            for row in posts
        ]
    table = pa.Table.from_pylist([post | more for post in posts])
    run = topictide.stream(table, output=stored / "stream", resume=True)
    assert (run.counts["clustered"], run.counts["duplicate"]) == (len(posts), len(ROWS))
    assert run.join(table)["topic_id"].null_count == 0


def test_a_resumed_stream_joins_old_rows_with_no_author_and_new_ones(stored):
    later = {"id": "new", "created_at": 1_700_000_020, "text": "river flood", "author": "bo"}
    run = topictide.stream([later], output=stored / "stream", resume=True)
    table = pa.Table.from_pylist([*(row | {"author": "ann"} for row in ROWS), later])
    assert run.join(table)["topic_id"] == run.assignments["topic_id"]


def test_a_stream_goes_on_reading_ids_and_texts_as_it_did(stored):
    texts = ["[removed]", "Rivers flood. © 2020 Elsevier Ltd."]
    later = [{"eid": text[1], "created_at": 1_700_000_020, "abstract": text} for text in texts]
    rows = topictide.stream(later, output=stored / "stream", resume=True).assignments[len(ROWS) :]
    assert rows["text"].to_pylist() == texts
    assert [name[-2:] for name in rows["id"].to_pylist()] == [":1", ":2"]


def test_a_stream_resumes_with_its_terms(stored):
    later = [row | {"id": f"new{row['id']}", "created_at": 1_700_000_020} for row in ROWS[:3]]
    rows = topictide.stream(later, output=stored / "stream", resume=True).assignments.to_pylist()
    assert len(rows) == len(ROWS) + len(later)
    assert len({(row["text"], *row["terms"]) for row in rows}) == len(TEXTS)
    today = topictide.stream(later, with_terms=True).assignments["terms"].to_pylist()
    assert not any(row["terms"] in today for row in rows)
