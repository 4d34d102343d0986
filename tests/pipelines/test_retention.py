from datetime import UTC, datetime, timedelta

import pytest

from pipelines.local import growing, ledger
from tests.pipelines.streaming import POSTS, command, manifest, output, piped, run, write

START = datetime(2024, 5, 1, tzinfo=UTC)
DAILY = [  # 100 a day
    post | {"created_at": (START + timedelta(days=n / 100)).isoformat()}
    for n, post in enumerate(POSTS[:1_000])
]
SLOT = ("--timeslot", "6h")


@pytest.fixture
def whole(tmp_path):
    return run(write(tmp_path / "all.jsonl", DAILY), tmp_path / "whole", *SLOT)


def assert_keeps_two_days(found, whole):
    """The clock trails the last post a little, and posts go an hour at a time."""
    kept = len(found["assignments"])
    assert 200 <= kept <= 225
    assert found == whole | {"assignments": whole["assignments"][-kept:]}


@pytest.mark.parametrize("part_rows", [150, 50_000])
def test_old_posts_go_and_all_else_stays(part_rows, whole, tmp_path, monkeypatch):
    monkeypatch.setattr(growing, "PART_ROWS", part_rows)
    folder = tmp_path / "out"
    for start in range(0, 1_000, 250):
        flags = ["--resume"] if start else [*SLOT, "--retain", "2d"]
        found = run(write(tmp_path / f"{start}.jsonl", DAILY[start : start + 250]), folder, *flags)
    assert_keeps_two_days(found, whole)
    assert len(list(folder.glob("assignments/*"))) <= 3


@pytest.mark.parametrize("source", ["grown file", "replayed pipe"])
def test_removed_posts_are_not_read_again(source, whole, tmp_path):
    folder = tmp_path / "out"
    for posts, flags in ((DAILY[:700], [*SLOT, "--retain", "2d"]), (DAILY, ["--resume"])):
        if source == "grown file":
            run(write(tmp_path / "feed.jsonl", posts), folder, *flags)
        else:
            with piped(folder, *flags) as send:
                send(posts)
    assert_keeps_two_days(output(folder), whole)


@pytest.mark.parametrize("source", ["file", "pipe"])
def test_new_posts_of_a_cleared_slot_are_counted(source, tmp_path):
    folder = tmp_path / "out"
    run(write(tmp_path / "a.jsonl", DAILY[:50] + DAILY[55:]), folder, *SLOT, "--retain", "2d")
    if source == "file":
        run(write(tmp_path / "b.jsonl", DAILY[40:60]), folder, "--resume")
    else:
        with piped(folder, "--resume") as send:
            send(DAILY[40:60])
    counts = manifest(folder)["counts"]
    assert (counts["clustered"] + counts["empty"], counts["duplicate"]) == (1_000, 15)


def test_a_crash_before_the_removal_is_made_good(whole, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(ledger, "remove_posts", full_disk)
        assert command(tmp_path / "all.jsonl", tmp_path / "out", *SLOT, "--retain", "2d") == 2
    assert_keeps_two_days(run(tmp_path / "all.jsonl", tmp_path / "out", "--resume"), whole)


def test_it_can_be_turned_off(tmp_path):
    before = run(write(tmp_path / "a.jsonl", DAILY[:500]), tmp_path / "out", *SLOT, "--retain=2d")
    after = run(
        write(tmp_path / "b.jsonl", DAILY[500:]), tmp_path / "out", "--resume", "--retain=off"
    )
    assert len(after["assignments"]) == len(before["assignments"]) + 500


def test_dates_to_come_clear_nothing(tmp_path):
    now = datetime.now(UTC)
    posts = [
        post | {"created_at": (now + timedelta(hours=20 * (n >= 100))).isoformat()}
        for n, post in enumerate(POSTS[:300])
    ]
    found = run(write(tmp_path / "a.jsonl", posts), tmp_path / "out", "--retain", "2h")
    assert len(found["assignments"]) == 300


@pytest.mark.parametrize("span", ["6m", "120m", "0", "30"])
def test_a_span_that_may_be_a_slip_is_refused(span, tmp_path, capsys):
    assert command("-", tmp_path / "out", "--retain", span) == 2
    assert "--retain" in capsys.readouterr().err
