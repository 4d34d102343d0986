import errno
import shutil
import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

import topictide
from pipelines.local import feed, growing
from pipelines.local.checkpoint import load_checkpoint
from pipelines.streaming import sorting
from tests.pipelines.streaming import (
    POSTS,
    command,
    contents,
    lines,
    live_run,
    output,
    run,
    unordered,
    wait_for,
    write,
    written,
)
from transforms import files
from transforms.output.folder import locked
from transforms.sources.ordering import runs

SLOT = ("--timeslot", "5m")


@pytest.fixture
def posts(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_text(lines(post | {"lang": post["id"][-1] < "5"} for post in POSTS) + "\nnot json\n")
    return path


@pytest.fixture
def frequent_commits(monkeypatch):
    monkeypatch.setattr(runs, "_PAGE_ROWS", 100)
    monkeypatch.setattr(sorting, "BATCH_POSTS", 200)
    monkeypatch.setattr(feed, "COMMIT_RECORDS", 300)
    monkeypatch.setattr(growing, "PART_ROWS", 500)
    # A second passes at each look at the clock, so only some commits bring a checkpoint.
    monkeypatch.setattr(feed, "time", SimpleNamespace(monotonic=count().__next__))
    monkeypatch.setattr(feed, "BACKLOG_CHECKPOINT_SECONDS", 7)


@pytest.mark.parametrize("flags", [(), ("--key-field", "lang", "--reset-every", "1h")])
def test_a_kill_before_any_write_is_resumed_exactly(
    flags, posts, tmp_path, monkeypatch, frequent_commits
):
    """A copy of the folder just before each file appears or goes is what kill -9 would leave."""
    folder, crashes = tmp_path / "out", []

    def copy_first(action):
        def act(*paths):
            crashes.append(tmp_path / f"crash{len(crashes)}")
            shutil.copytree(folder, crashes[-1])
            action(*paths)

        return act

    with monkeypatch.context() as patch:
        patch.setattr(files, "move", copy_first(files.move))
        patch.setattr(files, "delete", copy_first(files.delete))
        expected = run(posts, folder, *flags)
    assert len(crashes) > 15
    assert len({str(load_checkpoint(str(crash))) for crash in crashes}) > 2
    for crash in crashes:
        assert unordered(run(posts, crash, *flags, "--resume")) == unordered(expected), crash
        assert not list(crash.rglob("*.tmp"))


@pytest.mark.parametrize("failing_write", [1, 2, 7, 12])
def test_a_full_disk_is_an_error_that_resuming_repairs(
    failing_write, posts, tmp_path, monkeypatch, capsys, frequent_commits
):
    writes, fsync = count(), files.os.fsync

    def fill_up(descriptor):
        if next(writes) >= failing_write:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(files.os, "fsync", fill_up)
        assert command(posts, tmp_path / "out", "--keywords", 3) == 2
    assert capsys.readouterr().err.splitlines()[-1].startswith("error: No space left on device")
    expected = run(posts, tmp_path / "undisturbed", "--keywords", 3)
    assert run(posts, tmp_path / "out", "--resume") == expected


def test_a_killed_process_is_resumed_exactly(tmp_path):
    source, folder = write(tmp_path / "posts.jsonl", POSTS[:900]), tmp_path / "out"
    arguments = ["--input", source, "--output", folder, "--follow", *SLOT]
    with subprocess.Popen([sys.executable, "-m", "pipelines.stream", *arguments]) as process:
        wait_for(lambda: process.poll() is not None or list(folder.glob("topics/part-*")))
        process.kill()
    with source.open("a") as file:
        file.write(lines(POSTS[900:]))
    with live_run(source, folder, "--follow", "--resume"):
        wait_for(lambda: written(folder) > 1300)
    assert output(folder) == run(source, tmp_path / "undisturbed", *SLOT)


def test_tomorrows_file_carries_on_as_one_run(tmp_path):
    folder, days = tmp_path / "out", tmp_path / "days"
    days.mkdir()
    run(write(days / "1.jsonl", POSTS[:700]), folder, *SLOT, "--keywords", 3)
    run(write(days / "2.jsonl", POSTS[700:1100]), folder, "--resume")
    write(days / "3.jsonl", POSTS[1100:])
    expected = run(days, tmp_path / "whole", *SLOT, "--keywords", 3)
    assert run(days, folder, "--resume") == expected
    assert run(days, folder, "--resume", *SLOT, "--topics", 10) == expected


def test_a_post_from_next_month_does_not_make_tomorrows_late(tmp_path):
    future = POSTS[0] | {"id": "next", "created_at": "2024-06-18T00:00:00Z"}
    run(write(tmp_path / "1.jsonl", [*POSTS[:700], future]), tmp_path / "out", *SLOT)
    resumed = run(write(tmp_path / "2.jsonl", POSTS[700:]), tmp_path / "out", "--resume")
    assert resumed == run(
        write(tmp_path / "all.jsonl", [*POSTS, future]), tmp_path / "whole", *SLOT
    )


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "flags", "named"),
    [
        (None, ["--timeslot", "1h"], "--timeslot differs"),
        (None, ["--preset", "paper-covid"], "--preset differs"),
        (None, ["--with-terms"], "--with-terms differs"),
        (lambda out: flip_a_byte(out / "_checkpoint/checkpoint.zip"), [], "damaged"),
        (lambda out: (out / "_checkpoint/checkpoint.zip").write_bytes(b"PK"), [], "damaged"),
        (lambda out: (out / "_checkpoint/checkpoint.zip").unlink(), [], "to resume from"),
        (lambda out: (out / "topics/part-000000.parquet").unlink(), [], "missing"),
    ],
)
def test_a_refused_resume_changes_nothing(spoil, flags, named, posts, tmp_path, capsys):
    folder = tmp_path / "out"
    run(posts, folder, *SLOT)
    if spoil:
        spoil(folder)
    before = contents(folder)
    assert command(write(tmp_path / "next.jsonl", POSTS[-3:]), folder, "--resume", *flags) == 2
    assert named in capsys.readouterr().err
    assert contents(folder) == before


def test_a_second_run_on_the_same_folder_is_refused(posts, tmp_path, capsys):
    folder = tmp_path / "out"
    run(posts, folder)
    before = contents(folder)
    with locked(str(folder)):
        assert command(posts, folder, "--resume") == 2
    assert "Another run" in capsys.readouterr().err
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["run_format_1.zip", "run_format_1_paper.zip"])
def test_a_run_of_format_1_resumes(name, tmp_path):
    """The stored runs are of the first 40 invented posts. Never make them again: migrate them."""
    folder = tmp_path / "out"
    shutil.unpack_archive(Path(__file__).with_name(name), folder)
    before = topictide.open_run(folder)
    source = write(tmp_path / "next.jsonl", POSTS[40:400])
    found = run(source, folder, "--resume")
    assert [row["id"] for row in found["assignments"]] == [post["id"] for post in POSTS[:400]]
    assert found["topics"][0] == before.topics.to_pylist()[0]
    assert found["topics"][-1]["headline"]
    assert run(source, folder, "--resume") == found

    after = topictide.open_run(folder)
    sizes = Counter(after.assignments["topic_id"].to_pylist())
    assert after.stories["size"].to_pylist() == [
        sizes[t.as_py()] for t in after.stories["topic_id"]
    ]
    assert sum(after.timeline["posts"].to_pylist()) == sum(after.stories["size"].to_pylist()) > 0
    old = set(before.assignments["topic_id"].to_pylist()[:10])
    new = {row["topic_id"] for row in found["assignments"][40:]}
    if "paper" in name:
        flags = "--preset", "paper-covid", "--timeslot", "2m"
        whole = run(write(tmp_path / "all.jsonl", POSTS[:400]), tmp_path / "whole", *flags)
        assert found["assignments"][40:] == whole["assignments"][40:]
        assert old & new
    else:
        assert max(old) < min(new)
        assert old & {row["agent_id"] for row in found["assignments"][40:]}


def test_a_resumed_run_may_add_a_watch_but_not_redefine_one(tmp_path, capsys):
    folder, later = tmp_path / "out", write(tmp_path / "2.jsonl", POSTS[700:])
    run(write(tmp_path / "1.jsonl", POSTS[:700]), folder, *SLOT, "--watch", "rail=Trains")
    assert command(later, folder, "--resume", "--watch", "rail=bus") == 2
    assert "--watch rail has other words" in capsys.readouterr().err
    found = run(later, folder, "--resume", "--watch", "whale", "--alert-posts", 5)
    counts = Counter()
    for row in found["watches"]:
        counts[row["watch"]] += row["posts"]
    whole = topictide.stream(write(tmp_path / "all.jsonl", POSTS), watch={"rail": ["trains"]})
    assert counts["rail"] == sum(whole.watches["posts"].to_pylist()) > 0
    assert counts["whale"] == sum("whale" in post["text"].lower() for post in POSTS[700:]) > 0
