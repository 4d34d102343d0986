import dataclasses
import gc
import inspect
import json
import pickle
import subprocess
import sys
import tempfile
from datetime import timedelta
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import topictide
from examples import invented
from topictide import UserError

DOCUMENTS, POSTS = invented.documents()[:150], invented.posts()[:400]
TABLES = ("topics", "assignments", "rejected")


@pytest.fixture(scope="module")
def found():
    return topictide.mfw(pd.DataFrame(DOCUMENTS), topics=6)


def test_every_public_name_loads():
    assert all(getattr(topictide, name) for name in dir(topictide))
    assert not hasattr(topictide, "missing")


@pytest.mark.parametrize("name", ["stream", "lda", "mfw"])
def test_the_keywords_are_the_options_of_the_command(name):
    options = import_module(f"pipelines.{name}").build_parser().options(["--input", "x"])
    keywords = set(inspect.signature(getattr(topictide, name)).parameters)
    keywords -= {"data", "stop", "on_topics", "on_alerts"}
    assert keywords == set(vars(options)) - {"input", "json"}


@pytest.mark.parametrize(
    ("name", "rows", "keywords", "flags"),
    [
        ("stream", POSTS, {"timeslot": timedelta(minutes=5)}, "--timeslot 5m"),
        (
            "stream",
            POSTS,
            {"timeslot": 90, "window": np.timedelta64(1, "h")},
            "--timeslot 90s --window 1h",
        ),
        ("lda", DOCUMENTS, {"topics": np.int64(4), "iterations": 20}, "--topics 4 --iterations 20"),
        (
            "mfw",
            DOCUMENTS,
            {"min_support": 0.05, "with_terms": True},
            "--min-support 0.05 --with-terms",
        ),
    ],
)
def test_a_function_gives_what_the_command_gives(tmp_path, name, rows, keywords, flags):
    path, words, folder = tmp_path / "rows.jsonl", tmp_path / "words.txt", tmp_path / "run"
    path.write_text("\n".join(map(json.dumps, rows)))
    words.write_text("town\nbridge\n")
    arguments = [f"--input={path}", f"--stopwords={words}", f"--output={folder}", *flags.split()]
    assert import_module(f"pipelines.{name}").main(arguments) == 0
    stored = topictide.open_run(folder)
    result = getattr(topictide, name)(pd.DataFrame(rows), stopwords={"town", "bridge"}, **keywords)
    assert len(result.topics)
    assert result.settings["text"]["stopwords"] == ["bridge", "town"]
    for part in (*TABLES, "settings", "counts", "metrics"):
        assert getattr(result, part) == getattr(stored, part)


def test_a_temporary_folder_lasts_as_long_as_its_path(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    report = topictide.stream(POSTS).report
    gc.collect()
    assert Path(report).is_file()
    del report
    with pytest.raises(UserError):
        topictide.stream(DOCUMENTS)
    assert not list(tmp_path.iterdir())


def test_a_saved_result_opens_and_serves_as_a_model(found, tmp_path):
    saved = found.save(tmp_path / "kept")
    assert Path(saved.report) == tmp_path / "kept" / "report.html"
    assert topictide.open_run(saved).itemsets == found.itemsets
    again = topictide.mfw(DOCUMENTS, model=saved)
    assert again.assignments["topic_id"] == found.assignments["topic_id"]
    with pytest.raises(UserError, match="not empty"):
        found.save(tmp_path / "kept")


def test_a_result_is_frozen_short_to_show_and_picklable(found):
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.folder = "elsewhere"
    assert "topics 6, assignments 150, rejected 0" in repr(found)
    assert pickle.loads(pickle.dumps(found)).topics == found.topics


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_join_keeps_the_kind_and_order_of_a_table(found, kind):
    topics = {row["id"]: row["topic_id"] for row in found.assignments.to_pylist()}
    table = kind(DOCUMENTS[::-2])
    joined = found.join(table)
    assert type(joined) is type(table)
    assert pa.table(joined)["topic_id"].to_pylist() == [topics[d["id"]] for d in DOCUMENTS[::-2]]


def test_join_follows_rows_without_ids_through_sorting_and_rejection():
    frame = pd.DataFrame(POSTS).drop(columns="id").sample(frac=1, random_state=0)
    frame.iloc[3, frame.columns.get_loc("created_at")] = "soon"
    frame.iloc[5, frame.columns.get_loc("text")] = None
    result = topictide.stream(frame, key_field="label")
    topics = {int(row["id"]): row["topic_id"] for row in result.assignments.to_pylist()}
    joined = result.join(frame)
    assert joined.index.equals(frame.index)
    assert pa.array(joined["topic_id"]).to_pylist() == [topics.get(n + 1) for n in range(400)]
    assert joined["topic_reason"].iloc[5] == "empty"
    assert result.assignments.to_pandas()["topic_id"].dtype == "Int64"
    with pytest.raises(UserError, match="keep their order"):
        result.join(frame.sort_index())
    with pytest.raises(UserError, match="already has a column"):
        result.join(joined)


@pytest.mark.parametrize(
    ("name", "data", "keywords", "said"),
    [
        ("lda", DOCUMENTS, {"topics": 0}, r"^`topics`: '0' is not .* See help\(topictide.lda\)\.$"),
        ("lda", {"words": ["a"]}, {}, r"^In the table, no text .* name one with `text_field`\.$"),
        ("mfw", DOCUMENTS, {"output": "."}, "or add `overwrite=True`"),
        ("mfw", "no--topics.csv", {}, "No file is called no--topics.csv"),
        ("mfw", DOCUMENTS, {"beam": "--runner=FlinkRunner"}, "a list"),
        ("mfw", DOCUMENTS, {"beam": ["--runner=FlinkRunner"]}, "Give `output`"),
        ("stream", POSTS, {"timeslot": timedelta(days=-1)}, "`timeslot`: .* not a duration"),
        ("stream", POSTS, {"resume": True}, "Give it with `output`"),
    ],
)
def test_mistakes_are_worded_for_a_caller(name, data, keywords, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(UserError, match=said):
        getattr(topictide, name)(data, **keywords)


def test_a_call_prints_nothing_and_leaves_the_process_as_it_was():
    script = """
import gc, logging, signal, sys
import topictide
from examples import invented

def state():
    root = logging.getLogger()
    return (root.handlers[:], root.filters[:], root.level, gc.get_threshold(),
            sys.getswitchinterval(), signal.getsignal(signal.SIGINT))

before = state()
topictide.stream(invented.posts()[:200])
topictide.mfw(invented.documents()[:100])
assert state() == before, state()
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, cwd=Path(__file__).parents[2]
    )
    assert (done.stdout, done.stderr.decode(), done.returncode) == (b"", "", 0)


def test_a_streams_results_and_join_have_final_ids():
    frame = pd.DataFrame(invented.posts())
    result = topictide.stream(frame, timeslot="1m")
    assert len(result.merges)
    stories = result.stories.to_pandas().set_index("topic_id")
    sizes = result.join(frame)["topic_id"].value_counts()
    assert stories["size"].to_dict() == sizes[stories.index].to_dict()
    timeline = result.timeline.to_pandas()
    assert timeline.groupby("topic_id")["posts"].sum().to_dict() == stories["size"].to_dict()
    assert not timeline.duplicated(["topic_id", "slot_start"]).any()
    assert set(result.topics["topic_id"].to_pylist()) <= set(stories.index)
    assert stories["score"].is_monotonic_decreasing
