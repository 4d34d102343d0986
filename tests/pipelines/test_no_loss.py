"""Whatever befalls a run, each post has one row that is no duplicate, and one run can be read."""

import gzip
import json
import random
import shutil
from collections import Counter
from contextlib import contextmanager
from itertools import count
from threading import Event

import pyarrow.parquet as pq
import pytest

import topictide
from pipelines import mfw, stream
from pipelines.local import feed, growing, routing
from stateful.memory import repeats
from stateful.timing import waiting
from tests.pipelines.streaming import (
    POSTS,
    command,
    lines,
    live_run,
    manifest,
    output,
    piped,
    run,
    wait_for,
    write,
    written,
)
from transforms import files

START, DAY = 1_700_000_040, 86_400
STEADY = [post | {"created_at": START + n} for n, post in enumerate(POSTS)]


@pytest.fixture
def short_memory(monkeypatch):
    """So that repeats have to be found in the output, of which there are many parts."""
    monkeypatch.setattr(repeats, "REMEMBERED_POSTS", 200)
    monkeypatch.setattr(growing, "PART_ROWS", 100)
    monkeypatch.setattr(feed, "_OLD_POSTS", 1)


@contextmanager
def kills(folder, monkeypatch, keep=lambda: True):
    """Gives copies of a folder as kill -9 would leave it, before some files appear or go."""
    copies = []

    def copy_first(action):
        def act(*paths):
            if keep():
                copies.append(folder.with_name(f"killed-{next(_NUMBERS)}"))
                shutil.copytree(folder, copies[-1], ignore=shutil.ignore_patterns(".*", "_scratch"))
            action(*paths)

        return act

    with monkeypatch.context() as patch:
        patch.setattr(files, "move", copy_first(files.move))
        patch.setattr(files, "delete", copy_first(files.delete))
        yield copies


_NUMBERS = count()


def untidy(posts, rng):
    """The same posts, with some dates skewed and some stretches out of place."""
    posts = list(posts)
    for _ in range(4):
        start = rng.randrange(len(posts))
        part = slice(start, start + rng.choice([1, 5, 60, 200]), rng.choice([1, 1, 2]))
        if rng.random() < 0.3:
            posts[part] = posts[part][::-1]
        else:
            skew = rng.choice([240, 3_600, 30 * DAY, -300, -DAY])
            posts[part] = [post | {"created_at": post["created_at"] + skew} for post in posts[part]]
    return posts


def assert_nothing_lost(folder, posts):
    found = output(folder)
    rows = [row for row in found["assignments"] if row["reason"] != "duplicate"]
    assert Counter(row["id"] for row in rows) == Counter(post["id"] for post in posts)
    assert all(row["topic_id"] is not None or row["reason"] == "empty" for row in rows)
    assert found["counts"]["read"] == len(found["assignments"])
    ranks = Counter((row["key"], row["slot_start"], row["rank"]) for row in found["topics"])
    assert set(ranks.values()) <= {1}
    opened = topictide.open_run(folder)
    sizes = Counter(opened.assignments["topic_id"].to_pylist())
    stories = opened.stories.to_pydict()
    assert len(set(stories["topic_id"])) == len(stories["topic_id"])
    assert stories["size"] == [sizes[topic] for topic in stories["topic_id"]]


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_skew_disorder_repeats_growth_and_kills(
    seed, tmp_path, monkeypatch, short_memory
):
    rng, folder, grown = random.Random(seed), tmp_path / "out", tmp_path / "grown.jsonl"
    posts, reached = untidy(STEADY[:1_000], rng), 0
    flags = ["--timeslot", "1m", "--resume"]
    flags += rng.choice([[], [], ["--reset-every", "5m"], ["--preset", "paper-facup"]])

    def give(how, given):
        if how == "pipe":
            with piped(folder, *flags) as send:
                for start in range(0, len(given), 150):
                    send(given[start : start + 150])
        else:
            assert command(how, folder, *flags) == 0

    for end in [*sorted(rng.sample(range(1, 1_000), 3)), 1_000]:
        start = rng.choice([0, reached, max(0, reached - 50)])
        given = posts[: rng.choice([0, 1])] * bool(start) + posts[start:end]
        how = rng.choice(["pipe", "pipe", grown, tmp_path / f"{end}.jsonl"])
        if how != "pipe":
            write(how, posts[:end] if how == grown else given)
        with kills(folder, monkeypatch, lambda: rng.random() < 0.1) as copies:
            give(how, given)
        if copies and seed % 2:
            shutil.rmtree(folder)
            rng.choice(copies).rename(folder)
            give(how, given)
        assert_nothing_lost(folder, posts[: (reached := end)])


@pytest.mark.parametrize("flags", [(), ("--reset-every", "2m"), ("--preset", "paper-facup")])
def test_slots_are_reported_again_after_a_mistaken_leap(flags, tmp_path):
    posts = [
        post | {"created_at": post["created_at"] + 30 * DAY * (300 <= n < 400)}
        for n, post in enumerate(STEADY)
    ]
    with piped(tmp_path / "out", "--timeslot", "1m", *flags) as send:
        send(posts)
    assert_nothing_lost(tmp_path / "out", posts)
    found = output(tmp_path / "out")
    assert {row["slot_start"].timestamp() for row in found["topics"]} >= set(
        range(START + 600, START + 1_500, 60)
    )
    assert not any(row["late"] for row in found["assignments"][600:])


def test_posts_that_are_far_ahead_do_not_pile_up(tmp_path, monkeypatch):
    monkeypatch.setattr(waiting, "MOST_AHEAD", 100)
    posts = [p | {"created_at": p["created_at"] + n % 2 * DAY} for n, p in enumerate(STEADY)]
    with piped(tmp_path / "out") as send:
        send(posts)
    assert_nothing_lost(tmp_path / "out", posts)
    early = [row["id"] for row in output(tmp_path / "out")["assignments"] if row["late"]]
    assert early
    assert set(early) <= {post["id"] for post in posts[1::2]}


def as_csv(posts):
    return "id,created_at,text\n" + "".join(
        f"{post['id']},{post['created_at']},{json.dumps(post['text'])}\n" for post in posts
    )


def without_ids(posts):
    return [{name: post[name] for name in ("created_at", "text")} for post in posts]


def with_junk(posts):
    return "".join(lines(posts[n : n + 100]) + "\nnot json\n" for n in range(0, len(posts), 100))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("posts.jsonl", lambda posts: with_junk(posts).encode()),
        ("posts.jsonl", lambda posts: lines(without_ids(posts)).encode()),
        ("posts.jsonl.gz", lambda posts: gzip.compress(lines(posts).encode())),
        ("posts.json", lambda posts: json.dumps(posts[::-1]).encode()),
        ("posts.csv", lambda posts: as_csv(posts).encode()),
    ],
)
def test_a_grown_file_gives_the_output_of_one_run(name, content, tmp_path, short_memory):
    source = tmp_path / name
    for end in (500, 600, 900):
        source.write_bytes(content(STEADY[:end]))
        found = run(source, tmp_path / "out", "--timeslot", "1m", "--resume")
    assert found == run(source, tmp_path / "whole", "--timeslot", "1m")


def test_a_file_may_be_read_whole_and_followed_in_turn(tmp_path, short_memory):
    source, folder = tmp_path / "posts.jsonl", tmp_path / "out"
    for end in (300, 600, 900, 1_200):
        source.write_text(with_junk(STEADY[:end]))
        if end % 600:
            run(source, folder, "--timeslot", "1m", "--resume")
            continue
        with live_run(source, folder, "--follow", "--resume"):
            wait_for(lambda: written(folder) > end - 100)  # noqa: B023
    assert output(folder) == run(source, tmp_path / "whole", "--timeslot", "1m")


def test_posts_without_ids_get_ones_that_never_repeat(tmp_path):
    posts, folder = without_ids(STEADY), tmp_path / "out"
    for start in (0, 100, 200):
        run(write(tmp_path / "today.jsonl", posts[start : start + 100]), folder, "--resume")
    for part in (posts[300:400], posts[300:450], posts[450:500], [posts[450], *posts[500:600]]):
        with piped(folder, "--resume") as send:
            send(part)
    ids = [row["id"] for row in output(folder)["assignments"]]
    assert len(set(ids)) == len(ids) == 600
    assert not manifest(folder)["warnings"]


def test_an_interrupted_file_must_be_finished_before_another(tmp_path, capsys):
    source, folder = write(tmp_path / "posts.jsonl", STEADY), tmp_path / "out"
    options = stream.build_parser().options(["--input", str(source), "--output", str(folder)])
    stream.run(options, StopAfterSorting(folder))
    assert command(write(tmp_path / "other.jsonl", POSTS[:9]), folder, "--resume") == 2
    assert "stopped part-way through" in capsys.readouterr().err
    with source.open("a") as file:
        file.write(lines([last := STEADY[-1] | {"id": "new"}]))
    run(source, folder, "--resume")
    assert_nothing_lost(folder, [*STEADY, last])


class StopAfterSorting(Event):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def is_set(self):
        return any(self.folder.rglob("*.arrow"))


def test_keys_past_the_limit_lose_no_post(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(routing, "MOST_KEYS", 3)
    posts = [post | {"place": n % 5} for n, post in enumerate(STEADY[:200])]
    assert command(write(tmp_path / "a.jsonl", posts), tmp_path / "a", "--key-field", "place") == 2
    assert "more than 3 values" in capsys.readouterr().err
    with piped(tmp_path / "out", "--key-field", "place") as send:
        send(posts)
    assert_nothing_lost(tmp_path / "out", posts)
    keys = Counter(row["key"] for row in output(tmp_path / "out")["assignments"])
    assert keys == {"0": 40, "1": 40, "2": 40, None: 80}
    assert len(manifest(tmp_path / "out")["warnings"]) == 1


def whole_run(folder):
    """The number of posts in a folder's run, which must be finished and complete."""
    opened = topictide.open_run(folder)
    assert manifest(folder)["status"] == "finished"
    assert len(opened.assignments) == manifest(folder)["counts"]["read"]
    return len(opened.assignments)


@pytest.mark.parametrize(("seed", "main"), [(0, stream.main), (1, stream.main), (2, mfw.main)])
def test_one_whole_run_outlasts_any_failed_overwrites(seed, main, tmp_path, monkeypatch):
    rng, folder = random.Random(seed), tmp_path / "out"
    run(write(tmp_path / "first.jsonl", STEADY[:100]), folder)
    for size in (200, 300):
        before, source = whole_run(folder), write(tmp_path / "next.jsonl", STEADY[:size])
        with kills(folder, monkeypatch) as copies:
            assert main(["--input", str(source), "--output", str(folder), "--overwrite"]) == 0
        assert whole_run(folder) == size
        assert not (folder / "_new").exists()
        for copy in rng.sample(copies, len(copies) // 2):
            assert command(tmp_path / "mistyped.jsonl", copy, "--overwrite") == 2
        assert set(map(whole_run, copies)) == {before, size}
        folder = rng.choice(copies)


def test_a_stopped_overwrite_keeps_the_old_run_and_can_be_resumed(tmp_path):
    folder, source = tmp_path / "out", write(tmp_path / "new.jsonl", STEADY)
    run(write(tmp_path / "old.jsonl", STEADY[:100]), folder)
    flags = ["--input", str(source), "--output", str(folder), "--overwrite", "--keywords", "3"]
    stream.run(stream.build_parser().options(flags), StopAfterSorting(folder))
    assert whole_run(folder) == 100
    assert run(source, folder, "--resume") == run(source, tmp_path / "whole", "--keywords", 3)
    assert not (folder / "_new").exists()


def test_a_feed_replaces_the_old_run_with_its_first_closed_slot(tmp_path):
    folder = tmp_path / "out"
    run(write(tmp_path / "old.jsonl", STEADY[:7]), folder)
    with piped(folder, "--overwrite", "--timeslot", "1m") as send:
        send(STEADY[:50])
        wait_for((folder / "_new" / "assignments").exists)
        assert whole_run(folder) == 7
        send(STEADY[50:100])
        wait_for(lambda: not (folder / "_new").exists())
        assert len(pq.read_table(folder / "assignments")) == 60
        send(STEADY[100:200])
    assert whole_run(folder) == 200
