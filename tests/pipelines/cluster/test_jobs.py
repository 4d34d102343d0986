"""The cluster's graphs, run by Beam's local engine. tests/runners has them on real clusters."""

from contextvars import copy_context

import pytest
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner

from examples import invented
from pipelines import mfw, stream
from pipelines.cluster import sorting as cluster_sorting
from pipelines.cluster import steps
from pipelines.cluster.hand_over import HandOver
from pipelines.cluster.job_server import JobServer
from pipelines.cluster.jobs import cluster_jobs
from pipelines.local import routing
from pipelines.runner import Runner
from pipelines.streaming import sorting
from stateful.timing.waiting import WaitingRoom
from tests.runners.comparing import WATCHES, compare, untidy_files, untidy_posts
from tests.runners.helper import post, write_lines
from transforms import files
from transforms.errors import UserError
from transforms.output.datasets import read_dataset
from transforms.sources import ReadOptions, plan_splits
from transforms.sources.files import splits
from transforms.sources.ordering import external_sort, load_batch, runs

FLAGS = ["--runner=PortableRunner"]


@pytest.fixture(autouse=True)
def every_task_is_done_twice(monkeypatch):
    def run_twice(_, pipeline, title):
        for _ in range(2):
            copy_context().run(lambda: pipeline.run().wait_until_finish())

    monkeypatch.setattr(JobServer, "run", run_twice)
    monkeypatch.setattr(JobServer, "new_pipeline", lambda _: Runner([]).new_pipeline(FnApiRunner()))


@pytest.mark.parametrize("flags", ["", "--key-field lang --reset-every 30m --timeslot 5m"])
def test_a_stream_gives_the_local_rows(flags, tmp_path, monkeypatch):
    monkeypatch.setattr(sorting, "BATCH_POSTS", 500)
    monkeypatch.setattr(steps, "PART_BYTES", 100_000)
    arguments = ["--input", untidy_posts(tmp_path / "in"), *flags.split(), *WATCHES.split()]
    counts = compare(stream, arguments, tmp_path, FLAGS)["counts"]
    there = str(tmp_path / "there")
    assert len(files.names_below(f"{there}/assignments")) > 2
    assert all(len(read_dataset(there, name)) for name in ("alerts", "watches"))
    in_slots = sum(read_dataset(there, "slots")["duplicate"].to_pylist())
    assert (counts["stray"], counts["duplicate"], in_slots) == (4, 5, 5)


@pytest.mark.parametrize("posts_a_key", [1, 600])  # found by a worker, and by the launcher
def test_too_many_keys_are_refused_as_locally(posts_a_key, tmp_path, monkeypatch):
    monkeypatch.setattr(routing, "MOST_KEYS", 3)
    monkeypatch.setattr(sorting, "BATCH_POSTS", 500)
    posts = [post(n, n, lang=str(n // posts_a_key)) for n in range(4 * posts_a_key)]
    arguments = ["--input", write_lines(tmp_path / "posts.jsonl", posts), "--key-field", "lang"]
    options = stream.build_parser().options([*arguments, "--output", f"{tmp_path}/run", *FLAGS])
    with pytest.raises(UserError, match="--key-field lang has more than 3 values"):
        stream.run(options)
    assert not (tmp_path / "run").exists()


def test_a_corpus_gives_the_local_rows(tmp_path):
    compare(mfw, ["--input", untidy_files(tmp_path / "in", invented.documents())], tmp_path, FLAGS)


def test_an_agent_set_holds_about_a_batch_of_waiting_posts(tmp_path, monkeypatch):
    waiting, add = [], WaitingRoom.add
    monkeypatch.setattr(WaitingRoom, "add", lambda *a: (add(*a), waiting.append(len(a[0]))))
    monkeypatch.setattr(sorting, "BATCH_POSTS", 500)
    arguments = ["--input", untidy_posts(tmp_path / "in"), "--output", str(tmp_path / "run")]
    assert stream.main([*arguments, *FLAGS]) == 0
    assert max(waiting) < 0.4 * len(invented.posts())


def test_many_overlapping_runs_are_merged_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_sorting, "MOST_OVERLAP", 4)
    monkeypatch.setattr(cluster_sorting, "_TASK_POSTS", 200)
    monkeypatch.setattr(sorting, "BATCH_POSTS", 200)
    monkeypatch.setattr(runs, "_PAGE_ROWS", 10)
    monkeypatch.setattr(splits, "_SPLIT_FILES", 1)
    posts, reading = invented.posts()[:2_000], ReadOptions(timed=True)
    for number in range(6):
        untidy_files(tmp_path / f"{number}", posts[number::6])
    found = plan_splits([str(tmp_path)], reading)
    plain = [external_sort.stage_split(split, reading, str(tmp_path / ".a")) for split in found]
    with cluster_jobs(Runner(FLAGS), str(tmp_path / ".b")) as jobs:
        merged = cluster_sorting.sort_on_cluster(jobs, found, reading)

    def rows(posts):
        return [row for batch in posts.batches() for row in load_batch(batch).to_pylist()]

    assert rows(merged) == rows(sorting.SortedInput(plain))
    assert (merged.count, sum(map(len, merged.rejected()))) == (2_036, 18)
    assert (
        cluster_sorting._overlap(merged) <= 4 < cluster_sorting._overlap(sorting.SortedInput(plain))
    )


def test_a_runner_that_skips_tasks_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(JobServer, "run", lambda *_: None)
    with (
        cluster_jobs(Runner(FLAGS), str(tmp_path)) as jobs,
        pytest.raises(UserError, match="ended after 0 of its 2 tasks"),
    ):
        jobs.map("Negate", int.__neg__, [1, 2])


def test_only_a_runs_own_files_are_unpickled(tmp_path):
    ours, theirs = HandOver.open(str(tmp_path)), HandOver.open(str(tmp_path))
    ours.store("topic", ours.sealed(1) + ours.sealed("two"))
    assert ours.values("topic") == [1, "two"]
    ours.store("topic", theirs.sealed(3))
    with pytest.raises(UserError, match="was changed during the run"):
        ours.values("topic")


def test_a_task_that_outlives_its_run_stops(tmp_path):
    with cluster_jobs(Runner(FLAGS), str(tmp_path)) as jobs:
        jobs.hand_over.require_open()
    with pytest.raises(UserError, match="A worker cannot see"):
        jobs.hand_over.require_open()
