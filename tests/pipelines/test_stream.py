import gzip
import random
from collections import Counter

import pytest

from examples import invented
from pipelines.streaming import sorting
from tests.pipelines.streaming import POSTS, command, contents, lines, manifest, run, write
from transforms.sources.ordering import runs


@pytest.fixture
def posts(tmp_path):
    return write(tmp_path / "posts.jsonl", POSTS)


def test_the_invented_events_are_found_with_no_options(tmp_path, capsys):
    found = run(write(tmp_path / "all.jsonl", invented.posts(0)), tmp_path / "out")
    leaders = [set(row["keywords"][:4]) for row in found["topics"] if row["rank"] == 1]
    for words in ({"whale", "harbour"}, {"mill", "fire"}, {"river", "flood"}, {"power", "cut"}):
        assert any(words <= keywords for keywords in leaders)
    printed = capsys.readouterr()
    assert "whale" in printed.out
    assert printed.err.startswith("Timeslot 15m")
    settings = manifest(tmp_path / "out")["settings"]
    assert all(settings[name] > 0 for name in settings["self_tuned"])


def test_any_row_order_batch_size_and_compression_give_the_same_output(
    posts, tmp_path, monkeypatch
):
    expected = run(posts, tmp_path / "sorted")
    monkeypatch.setattr(sorting, "BATCH_POSTS", 97)
    monkeypatch.setattr(runs, "_PAGE_ROWS", 30)
    shuffled = tmp_path / "shuffled.jsonl.gz"
    shuffled.write_bytes(gzip.compress(lines(random.Random(0).sample(POSTS, len(POSTS))).encode()))
    assert run(shuffled, tmp_path / "shuffled") == expected


def test_every_line_is_accounted_for(tmp_path):
    odd = [
        POSTS[5],
        POSTS[6] | {"id": "a", "text": "@a https://t.co/x"},
        POSTS[7] | {"id": "b", "created_at": "2099-01-01T00:00:00Z"},
        POSTS[8] | {"id": "c", "created_at": "1970-01-01T00:00:00Z"},
        {"delete": {"status": {"id": 1}}},
    ]
    source = tmp_path / "odd.jsonl"
    source.write_text(lines(POSTS + odd) + '{"id": "cut')
    found = run(source, tmp_path / "out")
    reasons = {"duplicate": 1, "empty": 1, "stray": 2}
    assert Counter(row["reason"] for row in found["assignments"]) == {None: 1500, **reasons}
    assert [row["position"] for row in found["rejected"]] == [1506]
    assert found["counts"] == reasons | {
        "read": 1506,
        "clustered": 1500,
        "late": 0,
        "rejected": 1,
        "skipped": 1,
    }
    assert (
        found["topics"] == run(write(tmp_path / "clean.jsonl", POSTS), tmp_path / "clean")["topics"]
    )


def test_different_posts_with_one_id_are_all_clustered_with_one_warning(tmp_path, capsys):
    source = write(tmp_path / "rounded.jsonl", [post | {"id": "1.23E+18"} for post in POSTS[:3]])
    assert run(source, tmp_path / "out")["counts"]["clustered"] == 3
    assert capsys.readouterr().err.count("warning") == 1


def test_an_explicit_option_beats_a_preset(posts, tmp_path):
    found = run(posts, tmp_path / "out", "--preset", "paper-facup", "--keywords", 2, "--with-terms")
    settings = manifest(tmp_path / "out")["settings"]
    assert (settings["keywords"], settings["window"], settings["assign_radius"]) == (2, 120, 0.7)
    assert max(len(row["keywords"]) for row in found["topics"]) == 2
    assert all(row["terms"] for row in found["assignments"] if not row["reason"])


def test_each_key_is_clustered_as_if_alone(tmp_path):
    keyed = [post | {"lang": ["a", "b", None][number % 3]} for number, post in enumerate(POSTS)]
    flags = ("--timeslot", "15m")
    found = run(
        write(tmp_path / "keyed.jsonl", keyed), tmp_path / "out", *flags, "--key-field", "lang"
    )
    alone = run(write(tmp_path / "b.jsonl", POSTS[1::3]), tmp_path / "b", *flags)
    shown = [(row["keywords"], row["size"]) for row in found["topics"] if row["key"] == "b"]
    assert shown == [(row["keywords"], row["size"]) for row in alone["topics"]]
    owners = {(row["topic_id"], row["key"]) for row in found["assignments"]}
    assert len(owners) == len(dict(owners))
    assert {key for _, key in owners} == {"a", "b", None}


def test_no_topic_outlives_its_reset_window(posts, tmp_path):
    rows = run(posts, tmp_path / "out", "--reset-every", "30m")["assignments"]
    windows = {(row["topic_id"], row["created_at"].timestamp() // 1800) for row in rows}
    assert len(rows) == len(POSTS)
    assert len(windows) == len(dict(windows))


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--timeslot", "5"], "duration"),
        (["--timeslot", "0s"], "timeslot"),
        (["--assign-radius", "1.5"], "from 0 to 1"),
        (["--timeslot", "7m", "--reset-every", "1h"], "multiple"),
        (["--topcs", "3"], "--topcs"),
        (["--direct_running_mode=multi_threading"], "lose rows"),
        (["--text-field", "nothing"], "nothing"),
        (["--language", "xx"], "language"),
        (["--resume", "--overwrite"], "only one"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(flags, named, posts, tmp_path, capsys):
    assert command(posts, tmp_path / "out", "--timeslot", "1m", *flags) == 2
    message = capsys.readouterr().err
    assert named in message
    assert message.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_folder_is_replaced_only_on_request_and_only_by_a_good_run(posts, tmp_path):
    folder = tmp_path / "out"
    first = run(posts, folder)
    (folder / "notes.txt").write_text("mine")
    before = contents(folder)
    (tmp_path / "bad.jsonl").write_text("not json\n")
    assert command(posts, folder) == 2
    assert command(tmp_path / "bad.jsonl", folder, "--overwrite") == 2
    assert contents(folder) == before
    assert run(posts, folder, "--overwrite") == first
    assert (folder / "notes.txt").read_text() == "mine"


def test_anothers_files_with_our_names_are_never_overwritten(posts, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert command(posts, tmp_path, "--overwrite") == 2
    assert (tmp_path / "report.html").read_text() == "mine"
