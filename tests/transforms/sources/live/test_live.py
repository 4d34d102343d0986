import gzip
import json
import os
import sys
import threading
from itertools import islice

import pytest

from tests.transforms.sources.reading import collect, jsonl, post, write
from transforms.errors import UserError
from transforms.sources import ReadOptions
from transforms.sources.live import pipe as live
from transforms.sources.records.batches import Origin

OPTIONS = ReadOptions(timed=True)


@pytest.fixture(autouse=True)
def short_ticks(monkeypatch):
    monkeypatch.setattr(live, "TICK_SECONDS", 0.001)


@pytest.fixture
def pipe(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", stdin)
        earlier = set(threading.enumerate())
        yield writer
        # A reader that outlived its pipe would take from the next test's, which gets its number.
        writer.close()
        for thread in set(threading.enumerate()) - earlier:
            if thread.name == "pipe":
                thread.join()


def posts(start, end):
    return jsonl(map(post, range(start, end)))


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


class Follower:
    def __init__(self, path, start=None):
        self.feed = live.read_live(Origin(str(path), path.name), OPTIONS, follow=True, start=start)

    def new_ids(self):
        """What arrives up to the next silence."""
        ids = []
        for chunk, position in self.feed:
            self.position = json.loads(json.dumps(position))
            assert not chunk.rejected
            if not chunk.stored_bytes:
                break
            ids += map(int, chunk.rows["id"].to_pylist())
        return ids


def read_pipe():
    return collect(chunk for chunk, _ in live.read_live(Origin("-", "-"), OPTIONS, follow=False))


def test_a_pipe_delivers_whole_lines_while_open(pipe):
    feed = live.read_live(Origin("-", "-"), OPTIONS, follow=False)
    assert not next(feed)[0].rows
    pipe.write(posts(0, 2)[:-10])
    assert next(chunk.rows for chunk, _ in feed if chunk.rows)["id"].to_pylist() == ["0"]
    pipe.write(posts(0, 2)[-10:] + b'{"cut')
    pipe.close()
    rest = collect(chunk for chunk, _ in feed)
    assert (rest.column("id"), rest.rejected_at) == (["1"], [3])


def test_a_gzip_pipe(pipe):
    pipe.write(gzip.compress(posts(0, 300)))
    pipe.close()
    assert len(read_pipe().rows) == 300


def test_a_gzip_pipe_delivers_what_was_flushed_while_open(pipe):
    with gzip.open(pipe, "wb") as packed:
        packed.write(posts(0, 3))
        packed.flush()
        chunks = islice(live.read_live(Origin("-", "-"), OPTIONS, follow=False), 5000)
        assert len(next(chunk.rows for chunk, _ in chunks if chunk.rows)) == 3


def test_a_pipe_of_csv_is_refused_while_open(pipe):
    pipe.write(b"id,text\n" + b"1,a\n" * 200)
    with pytest.raises(UserError, match="one JSON object on each line"):
        read_pipe()


def test_a_half_written_line_waits(tmp_path):
    path = write(tmp_path, "feed.jsonl", posts(0, 2)[:-10])
    first = Follower(path)
    assert (first.new_ids(), first.new_ids()) == ([0], [])
    resumed = Follower(path, first.position)
    append(path, posts(0, 2)[-10:])
    assert first.new_ids() == resumed.new_ids() == [1]
    assert first.position == resumed.position


def test_rotation_loses_no_line(tmp_path):
    path = write(tmp_path, "feed.jsonl", posts(0, 50))
    follower = Follower(path)
    follower.new_ids()
    old = path.rename(tmp_path / "feed.jsonl.1")
    assert follower.new_ids() == []
    path.touch()
    append(old, posts(50, 52)[:-1])
    assert follower.new_ids() == [50]
    append(path, posts(52, 54))
    assert follower.new_ids() == [51, 52, 53]
    assert follower.position["line"] == 54


def test_truncation_is_noticed_although_the_file_has_grown_again(tmp_path, caplog):
    path = write(tmp_path, "feed.jsonl", posts(0, 3))
    follower = Follower(path)
    follower.new_ids()
    path.write_bytes(posts(3, 9))
    assert follower.new_ids() == list(range(3, 9))
    assert "read from its start" in caplog.text


def test_lines_that_were_copied_away_before_truncation_are_found(tmp_path):
    path = write(tmp_path, "feed.jsonl", posts(0, 30))
    follower = Follower(path)
    follower.new_ids()
    write(tmp_path, "feed.jsonl.1", posts(0, 32))
    path.write_bytes(posts(32, 34))
    assert follower.new_ids() == [30, 31, 32, 33]


def test_resuming_across_several_rotations(tmp_path):
    path = write(tmp_path, "feed.jsonl", posts(10, 60))
    follower = Follower(path)
    follower.new_ids()
    for time, (name, data) in enumerate(
        [
            ("feed.jsonl.3.gz", gzip.compress(posts(0, 10))),
            ("feed.jsonl.2.gz", gzip.compress(posts(10, 70))),
            ("feed-other.jsonl", posts(500, 510)),
            ("feed.jsonl.1", posts(70, 80)),
            ("feed.jsonl", posts(80, 90)),
        ]
    ):
        os.utime(write(tmp_path, name, data), (time, time))
    assert Follower(path, follower.position).new_ids() == list(range(60, 90))

    _, midway = next(Follower(path, follower.position).feed)
    assert Follower(path, midway).new_ids() == list(range(70, 90))


def test_what_cannot_be_followed(tmp_path):
    packed = write(tmp_path, "feed.jsonl.gz", gzip.compress(posts(0, 1)))
    for path, message in [(packed, "compressed"), (tmp_path / "none", "one local file")]:
        with pytest.raises(UserError, match=message):
            Follower(path).new_ids()
