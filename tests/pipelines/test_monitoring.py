import json
import re
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest

import topictide
from pipelines.local import first_posts
from pipelines.monitoring import heartbeat, outbox
from pipelines.monitoring.webhook import inert
from tests.pipelines.streaming import (
    POSTS,
    command,
    holds,
    manifest,
    piped,
    run,
    wait_for,
    write,
)
from tests.servers.receiver import SECRET, Receiver

SLOT = ("--timeslot", "5m")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_WAIT_SECONDS", 0.01)


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "posts.jsonl", POSTS)


def alerts_in(folder):
    return pq.read_table(folder / "alerts").to_pylist() if (folder / "alerts").exists() else []


def test_json_is_the_alerts_and_slots_and_nothing_else(source, tmp_path, capsys):
    found = run(source, tmp_path / "out", *SLOT, "--json")
    lines = list(map(json.loads, capsys.readouterr().out.splitlines()))
    alerts, slots = ([line for line in lines if line["kind"] == kind] for kind in ("alert", "slot"))
    assert alerts
    assert alerts == [
        {"kind": "alert", **row, "time": row["time"].isoformat()} for row in found["alerts"]
    ]
    assert [(slot["slot_start"], t["label"]) for slot in slots for t in slot["topics"]] == [
        (row["slot_start"].isoformat(), row["label"]) for row in found["topics"]
    ]
    assert [slot["provisional"] for slot in slots] == [False] * (len(slots) - 1) + [True]


def test_each_alert_gets_through_a_receiver_that_fails_at_first(source, tmp_path, capsys):
    folder, hook = tmp_path / "out", tmp_path / "hook.txt"
    with Receiver(500, 302, 429, 400) as receiver:
        hook.write_text(receiver.url.replace("//", f"//me:{SECRET}@") + "\n")
        alerts = run(source, folder, *SLOT, "--webhook", hook)["alerts"]
    assert sorted(body["id"] for body in receiver.taken) == sorted(row["id"] for row in alerts)
    assert all(body["label"] in body["text"] for body in receiver.taken)
    assert receiver.requests[0]["Idempotency-Key"] == alerts[0]["id"]
    assert receiver.requests[0]["Authorization"] == "Basic bWU6aHVudGVyMg=="
    assert not holds(folder, SECRET)
    assert SECRET not in "".join(capsys.readouterr())


def test_what_a_silent_receiver_missed_is_sent_on_resuming(tmp_path, monkeypatch, capsys):
    folder, usual = tmp_path / "out", outbox.GRACE_SECONDS
    monkeypatch.setattr(outbox, "GRACE_SECONDS", 0)
    with Receiver() as receiver:
        receiver.is_awake.clear()
        run(write(tmp_path / "a.jsonl", POSTS[:900]), folder, *SLOT, "--webhook", receiver.url)
    assert "yet to reach the webhook" in capsys.readouterr().err
    run(write(tmp_path / "b.jsonl", POSTS[900:]), folder, "--resume")
    monkeypatch.setattr(outbox, "GRACE_SECONDS", usual)
    with Receiver() as receiver:
        for _ in range(2):
            found = run(tmp_path / "b.jsonl", folder, "--resume", "--webhook", receiver.url)
    assert len(found["alerts"]) > 1
    assert [body["id"] for body in receiver.taken] == [row["id"] for row in found["alerts"]]


@pytest.mark.parametrize("url", [f"ftp://localhost/{SECRET}", SECRET, f"http://a b/{SECRET}", ""])
def test_a_webhook_that_is_no_url_is_refused_unquoted(url, source, tmp_path, capsys):
    assert command(source, tmp_path / "out", "--webhook", url) == 2
    assert SECRET not in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "<!channel> <@U1> <#C1> @here #general ~town",
        "[click](https://a.example) <http://a.example|click> www.a.example 192.0.2.1/x",
        "mailto:a@b.example tel:123 ```code``` *a* _b_\n> quote\x1b[2J",
    ],
)
def test_a_post_can_neither_mention_nor_link(text):
    assert not re.search(r"[<>@#~\[\]`*_\n\x1b]|:/|[a-z]:\S|\.[a-z]|\d\.\d+\.\d", inert(text))


def test_plain_text_is_left_as_it_is():
    text = "Flood at 10:30, water 3.5 m. Stay in: فيضان!"
    assert inert(text) == text


@pytest.mark.parametrize("keys", [(), ("--key-field", "desk")], ids=["one key", "a quiet key"])
def test_an_alert_is_sent_before_its_slot_closes(keys, tmp_path, capsys):
    folder, flags = tmp_path / "out", ("--timeslot", "1d", *keys)
    posts = [post | {"desk": "a"} for post in POSTS]
    first = run(write(tmp_path / "a.jsonl", posts), tmp_path / "file", *flags)["alerts"][0]
    count = sum(datetime.fromisoformat(post["created_at"]) <= first["time"] for post in posts)
    others = [post | {"desk": "b"} for post in posts[count : count + 60]]
    with Receiver() as receiver, piped(folder, *flags, "--webhook", receiver.url) as send:
        send(posts[:count] + others)
        wait_for(lambda: receiver.taken)
        assert alerts_in(folder)[0]["id"] == receiver.taken[0]["id"] == first["id"]


def test_the_function_is_told_of_alerts(source):
    told = []
    result = topictide.stream(source, on_alerts=lambda rows: told.extend(rows["id"].to_pylist()))
    assert told == result.alerts["id"].to_pylist() != []


def test_health_and_the_report_are_rewritten_in_a_silence(tmp_path, monkeypatch):
    monkeypatch.setattr(heartbeat, "FIRST_SECONDS", 0.05)
    folder, then = tmp_path / "out", datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
    with piped(folder, *SLOT) as send:
        send([post | {"created_at": then.isoformat()} for post in POSTS[:30]])
        wait_for((folder / "report.html").exists)
        wait_for(lambda: manifest(folder)["health"]["last_post"])
        assert "This run is still going" in (folder / "report.html").read_text()
    health = manifest(folder)["health"]
    assert (health["last_post"], health["late_share"], health["reconnects"]) == (
        then.isoformat(),
        0,
        0,
    )
    assert 3_600 <= health["lag_seconds"] < 3_900
    assert 0 < health["posts_per_second"] <= 30


@pytest.mark.parametrize(
    ("seconds_apart", "slot"), [(0.1, 60), (20, 300), (240, 3_600), (9e4, 86_400)]
)
def test_a_live_feed_gets_slots_to_suit_its_pace(seconds_apart, slot, tmp_path):
    start = datetime(2020, 1, 1, tzinfo=UTC)
    posts = [
        post | {"created_at": (start + timedelta(seconds=n * seconds_apart)).isoformat()}
        for n, post in enumerate(POSTS[:210])
    ]
    posts[3]["created_at"] = "1970-01-01T00:00:00Z"
    with piped(tmp_path / "out") as send:
        send(posts)
    found = manifest(tmp_path / "out")
    assert (found["settings"]["timeslot"], found["counts"]["read"]) == (slot, 210)


def test_a_feed_too_slow_to_measure_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(first_posts, "LONGEST_WAIT_SECONDS", 0.1)
    with piped(tmp_path / "out") as send:
        send([POSTS[0] | {"created_at": datetime.now(UTC).isoformat()}])
        wait_for((tmp_path / "out" / "topics").exists)
