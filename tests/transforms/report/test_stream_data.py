"""What a stream's page carries, against counts made the slow way."""

import base64
import random
import shutil
import zlib
from collections import Counter

import numpy as np
import pytest

import topictide
from examples import invented
from tests.transforms.report.runs import at, data_in, page_of, story, story_run
from transforms.output.datasets import read_part
from transforms.report import write_report
from transforms.report.page import render_report
from transforms.report.stream import periods, ranked, rows, stories, sums, words


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rng, folder = random.Random(0), tmp_path_factory.mktemp("real")
    posts = [{**post, "ward": rng.choice("aabbc")} for post in invented.posts()[:1200]]
    return topictide.stream(posts, timeslot="5m", topics=2, key_field="ward", output=folder / "run")


def word_counts(data):
    """By a term's commonest word, key and period."""
    packed = zlib.decompress(base64.b64decode(data["words"]["counts"]))
    numbers = np.frombuffer(packed, np.uint8).reshape(4, -1).T.copy().view("<u4").reshape(2, -1)
    forms = zip(data["words"]["terms"], data["words"]["forms"].split(), strict=True)
    names, keys = dict(reversed(list(forms))), [*(key["name"] for key in data["keys"]), None]
    shape = len(names), len(keys), len(data["starts"])
    cells = zip(*np.unravel_index(numbers[0].cumsum(), shape), numbers[1].tolist(), strict=True)
    return {(names[t], keys[k], data["starts"][p]): posts for t, k, p, posts in cells}


def story_counts(data):
    own = data["stories"]
    ids = np.repeat(own["id"], np.diff([0, *own["ends"]])).tolist()
    cells = zip(ids, own["period"], own["posts"], strict=True)
    return {(int(topic), data["starts"][period]): posts for topic, period, posts in cells}


@pytest.mark.parametrize("most_periods", [1000, 7])
@pytest.mark.parametrize("lacking", [(), ("slots", "words", "timeline", "stories")])
def test_every_count_is_that_of_the_assignments(run, tmp_path, monkeypatch, most_periods, lacking):
    monkeypatch.setattr(periods, "MAX_PERIODS", most_periods)
    monkeypatch.setattr(periods, "MAX_KEYS", 2)
    monkeypatch.setattr(words, "MAX_TERMS", 60)
    monkeypatch.setattr(sums, "_MOST_PENDING", 100)
    shutil.copytree(run.folder, tmp_path / "run", ignore=shutil.ignore_patterns(*lacking))
    data = data_in(render_report(str(tmp_path / "run")).decode())
    assert len(data["starts"]) <= most_periods

    posts, by_story, by_term, totals = Counter(), Counter(), Counter(), Counter()
    clustered = run.assignments.filter(run.assignments["reason"].is_null())
    terms = topictide.tokenize(clustered["text"], topictide.TextOptions())
    for row, own in zip(clustered.to_pylist(), terms.term_lists().to_pylist(), strict=True):
        start = row["created_at"].timestamp() * 1000 // data["periodLength"] * data["periodLength"]
        key = row["key"] if row["key"] != "c" else None
        posts.update([(key, start), ("all", start)])
        by_story[row["topic_id"], start] += str(row["topic_id"]) in data["stories"]["id"]
        by_term.update((term, key, start) for term in set(own))
        totals.update(set(own))
    for view in [{"name": "all", "posts": data["posts"]}, *data["keys"]]:
        assert view["posts"] == [posts[view["name"], start] for start in data["starts"]]
    assert story_counts(data) == +by_story
    term_of = dict(zip(terms.words.to_pylist(), terms.terms.to_pylist(), strict=True))
    counted = {(term_of[word], *cell): n for (word, *cell), n in word_counts(data).items()}
    fewest = data["words"]["fewestPosts"]
    assert counted == {cell: n for cell, n in by_term.items() if totals[cell[0]] >= fewest}
    assert 40 < len({term for term, _, _ in counted}) <= 60


def test_the_page_needs_no_assignments(run, tmp_path):
    shutil.copytree(run.folder, tmp_path / "run", ignore=shutil.ignore_patterns("assignments"))
    assert render_report(str(tmp_path / "run")).decode() == page_of(run.folder)


def test_when_not_all_fit_every_slot_and_key_keeps_its_leader(run, monkeypatch):
    leaders = {(row["slot_start"], row["key"]) for row in run.topics.to_pylist()}
    monkeypatch.setattr(ranked, "MAX_ENTRIES", len(leaders))
    monkeypatch.setattr(stories, "MAX_STORIES", 3)
    data = data_in(render_report(run.folder).decode())
    assert data["entries"]["rank"] == [1] * len(leaders)
    assert data["stories"]["id"][:3] == list(map(str, run.stories["topic_id"][:3].to_pylist()))
    assert set(data["entries"]["story"]) | {0, 1, 2} == set(range(len(data["stories"]["id"])))
    assert not data["isComplete"]


def test_forgetting_rare_words_changes_no_count(tmp_path, monkeypatch):
    monkeypatch.setattr(words, "_MOST_REMEMBERED", 6)
    monkeypatch.setattr(rows, "_BATCH_BYTES", 1)
    for n in range(12):
        story_run(tmp_path, [story(n, f"flood rare{n}x", {n: 2})], part=f"{n:02}")
    write_report(str(tmp_path))
    counts = word_counts(data_in(page_of(tmp_path)))
    assert [posts for (word, _, _), posts in counts.items() if word == "flood"] == [2] * 12


@pytest.mark.parametrize("age", [12, 40])
def test_a_running_runs_page_reads_no_more_as_it_ages(tmp_path, monkeypatch, age):
    opened = set()

    def record(path, columns=None):
        opened.add(path)
        return read_part(path, columns)

    monkeypatch.setattr(rows, "read_part", record)
    monkeypatch.setattr(rows, "RECENT_POSTS", 100)
    for n in range(age):
        story_run(tmp_path, [story(n, "flood", {n: 10})], part=f"{n:02}", status="running")
    write_report(str(tmp_path))
    data = data_in(page_of(tmp_path))
    assert data["starts"] == [at(n).timestamp() * 1000 for n in range(age - 5, age)]
    assert data["stories"]["id"] == list(map(str, range(age - 5, age)))
    assert sum(word_counts(data).values()) == 50
    assert len(opened) == 5 * 6
    assert "only the latest part" in page_of(tmp_path)
    assert len(data_in(render_report(str(tmp_path)).decode())["starts"]) == age
