import random
import signal
import subprocess
import sys
from datetime import UTC, datetime

import pyarrow.parquet as pq
import pytest

from tests.pipelines.streaming import (
    POSTS,
    lines,
    live_run,
    manifest,
    output,
    piped,
    run,
    unordered,
    wait_for,
    write,
    written,
)

SLOT = ("--timeslot", "5m")


@pytest.fixture
def expected(tmp_path):
    return run(write(tmp_path / "posts.jsonl", POSTS), tmp_path / "file", *SLOT)


def test_slots_appear_while_the_pipe_is_open_and_a_pause_changes_nothing(expected, tmp_path):
    folder = tmp_path / "out"
    with piped(folder, *SLOT) as send:
        for start in range(0, 1500, 300):
            send(POSTS[start : start + 300])
            wait_for(lambda: written(folder) > start)  # noqa: B023
        assert len(pq.read_table(folder / "topics")) > 0
    assert output(folder) == expected
    assert len(list(folder.glob("topics/*"))) == 1


def test_disorder_within_the_allowed_lateness_changes_nothing(expected, tmp_path):
    rng = random.Random(0)
    arrival = sorted(
        POSTS,
        key=lambda p: datetime.fromisoformat(p["created_at"]).timestamp() + rng.uniform(0, 120),
    )
    with piped(tmp_path / "out", *SLOT, "--allowed-lateness", "2m") as send:
        send(arrival)
    assert output(tmp_path / "out") == expected


@pytest.mark.parametrize(
    "date", ["2024-05-19T00:00:00Z", "2099-01-01T00:00:00Z", "1970-01-01T00:00:00Z"]
)
@pytest.mark.parametrize("place", [0, 700])
def test_a_pipe_and_a_file_agree_on_a_post_with_an_odd_date(date, place, tmp_path):
    posts = [*POSTS[:place], POSTS[0] | {"id": "odd", "created_at": date}, *POSTS[place:]]
    with piped(tmp_path / "out", *SLOT) as send:
        send(posts)
    from_file = run(write(tmp_path / "posts.jsonl", posts), tmp_path / "file", *SLOT)
    assert unordered(output(tmp_path / "out")) == unordered(from_file)
    assert from_file["counts"]["late"] == 0


def test_a_post_later_than_the_window_is_clustered(tmp_path):
    with piped(tmp_path / "out", *SLOT, "--window", "10m") as send:
        send([*POSTS[1:1480], *POSTS[1481:], POSTS[0], POSTS[1480]])
    rows = {row["id"]: row for row in output(tmp_path / "out")["assignments"]}
    assert (rows[POSTS[0]["id"]]["late"], rows[POSTS[0]["id"]]["reason"]) == (True, None)
    assert len(manifest(tmp_path / "out")["warnings"]) == 1


def test_a_quiet_feed_still_gets_its_last_slot_closed(tmp_path):
    folder = tmp_path / "out"
    with piped(folder, "--timeslot", "500ms") as send:
        now = datetime.now(UTC).isoformat()
        send([POSTS[0] | {"id": name, "created_at": now} for name in "ab"])
        wait_for(lambda: written(folder) == 2)
        assert [len(pq.read_table(folder / name)) for name in ("topics", "stories")] == [1, 1]


@pytest.mark.parametrize("again_from", [0, 800])
def test_a_resumed_pipe_may_replay_or_carry_on(again_from, expected, tmp_path):
    with piped(tmp_path / "out", *SLOT) as send:
        send(POSTS[:800])
    with piped(tmp_path / "out", "--resume") as send:
        send(POSTS[again_from:])
    assert output(tmp_path / "out") == expected


@pytest.mark.parametrize("end", [30, 90], ids=["shorter", "longer"])
def test_a_pipe_that_only_opens_like_a_replay_is_read(end, tmp_path):
    with piped(tmp_path / "out", *SLOT) as send:
        send(POSTS[:20])
    with piped(tmp_path / "out", "--resume") as send:
        send([POSTS[0], *POSTS[20:end]])
    assert output(tmp_path / "out") == run(
        write(tmp_path / "posts.jsonl", POSTS[:end]), tmp_path / "file", *SLOT
    )


def test_a_followed_file_may_grow_by_half_a_line_and_rotate(expected, tmp_path):
    source, folder, text = tmp_path / "feed.jsonl", tmp_path / "out", lines(POSTS[:1000])
    source.write_text(text[: len(text) // 2 + 7])
    with live_run(source, folder, "--follow", *SLOT):
        wait_for(lambda: written(folder))
        with source.open("a") as file:
            file.write(text[len(text) // 2 + 7 :])
        source.rename(tmp_path / "feed.jsonl.1")
        write(source, POSTS[1000:])
        wait_for(lambda: written(folder) > 1300)
    assert output(folder) == expected


@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_cleanly_with_the_unfinished_slot_written(kind, expected, tmp_path):
    folder, pipe = tmp_path / "out", subprocess.PIPE
    arguments = [
        sys.executable,
        "-m",
        "pipelines.stream",
        "--input",
        "-",
        "--output",
        folder,
        *SLOT,
    ]
    with subprocess.Popen(arguments, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        process.stdin.write(lines(POSTS[:200]))
        process.stdin.flush()
        assert "2024-05-18 13:00:00 UTC" in process.stdout.readline()
        process.send_signal(kind)
        assert process.wait() == 0
        assert process.stderr.read() == ""
    assert (manifest(folder)["status"], written(folder)) == ("stopped", 200)
    assert run(write(tmp_path / "rest.jsonl", POSTS[200:]), folder, "--resume") == expected
