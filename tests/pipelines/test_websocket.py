import json
import ssl
from datetime import datetime, timedelta
from threading import Event

import pytest

import topictide
from pipelines import lda
from tests.pipelines.streaming import (
    POSTS,
    command,
    holds,
    live_run,
    manifest,
    output,
    run,
    wait_for,
)
from tests.servers.jetstream import Jetstream, event
from transforms.sources.live import websocket
from transforms.sources.live.messages import Outages

SLOT = ("--timeslot", "5m")
# Several share a time, and many fall within the cursor's rewind.
START = datetime.fromisoformat(POSTS[0]["created_at"])
BRISK = [
    post | {"created_at": (START + timedelta(seconds=n // 3 * 2)).isoformat()}
    for n, post in enumerate(POSTS[:900])
]


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(websocket, "FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(websocket, "TICK_SECONDS", 0.02)


@pytest.fixture
def heard(monkeypatch):
    """The ids of the posts that the reader has handed on."""
    ids, read = [], websocket.read_websocket

    def noting(*arguments):
        for chunk, place in read(*arguments):
            yield chunk, place
            ids.extend(chunk.rows["id"].to_pylist())

    monkeypatch.setattr(websocket, "read_websocket", noting)
    return ids


def events_of(posts, version=1):
    events = [event(post, version) for post in posts]
    for at in range(len(events) - 1, 0, -7):  # deletes, which a reconnect must not count twice
        events.insert(at, (events[at][0], events[at][1].replace('"create"', '"delete"')))
    return events


def from_file(events, tmp_path):
    (tmp_path / "events.jsonl").write_text("".join(f"{message}\n" for _, message in events))
    return run(tmp_path / "events.jsonl", tmp_path / "file", *SLOT)


@pytest.mark.parametrize("version", [1, 2])
def test_hang_ups_and_a_resume_leave_no_gap_and_no_repeat(version, heard, tmp_path):
    events, folder = events_of(BRISK, version), tmp_path / "out"
    half = next(n for n, (_, text) in enumerate(events) if f'"{BRISK[450]["id"]}"' in text)
    with Jetstream(events[:half], limit=200) as server:
        with live_run(server.url(version=version), folder, *SLOT):
            wait_for(lambda: len(heard) == 450)
        wait_for(lambda: not server.connections)
        server.add(events[half:])
        with live_run(server.url(version=version), folder, "--resume"):
            wait_for(lambda: len(heard) == 900)
    assert output(folder) == from_file(events, tmp_path)
    assert manifest(folder)["health"]["reconnects"] >= 4
    name = "wantedCollections" if version == 1 else "collections"
    assert all(query[name] == ["app.bsky.feed.post"] for query in server.queries)


def test_waits_grow_while_the_server_refuses(monkeypatch):
    pauses = []
    monkeypatch.setattr(websocket.random, "uniform", lambda *_: 1)
    monkeypatch.setattr(websocket, "TICK_SECONDS", 9)
    with Jetstream(events_of(BRISK[:3]), limit=1) as server:
        outages, options = Outages(), websocket.ReadOptions(timed=True)
        chunks = websocket.read_websocket(
            server.url(), websocket.Origin("a", "a"), options, None, outages
        )
        next(chunks)
        server.refusal, sleep = 503, websocket.sleep
        monkeypatch.setattr(websocket, "sleep", lambda s: (pauses.append(s), sleep(s)))
        while len(pauses) < 4:
            next(chunks)
    assert outages.is_away
    assert pauses[3] > 0.04


def test_a_server_that_falls_silent_is_called_again(heard, tmp_path, monkeypatch):
    monkeypatch.setattr(websocket, "STALL_SECONDS", 0.05)
    with (
        Jetstream(map(event, BRISK[:9])) as server,
        live_run(server.url(), tmp_path / "out", *SLOT),
    ):
        wait_for(lambda: len(heard) == 9 and len(server.queries) > 2)
    assert manifest(tmp_path / "out")["counts"]["read"] == 9


def test_posts_that_the_server_no_longer_has_are_reported(heard, tmp_path):
    folder = tmp_path / "out"
    for posts, count, flags in ((BRISK[:50], 50, SLOT), (BRISK[800:], 150, ["--resume"])):
        with Jetstream(map(event, posts)) as server, live_run(server.url(), folder, *flags):
            wait_for(lambda: len(heard) == count)  # noqa: B023
    assert ["posts may be missing" in warning for warning in manifest(folder)["warnings"]] == [True]


def test_the_function_reads_a_socket_and_keeps_its_secrets(tmp_path, caplog):
    stop, folder = Event(), tmp_path / "out"
    with Jetstream(map(event, BRISK)) as server, caplog.at_level("DEBUG", "topictide"):
        url = server.url("cursor=0&token=hunter2").replace("//", "//me:hunter2@")
        result = topictide.stream(url, output=folder, stop=stop, on_topics=lambda _: stop.set())
    assert len(result.topics)
    assert server.queries[0]["token"] == ["hunter2"]
    assert manifest(folder)["inputs"] == [f"ws://{server.address}"]
    assert not holds(folder, "hunter2")
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("ws://me:hunter2@{}/hunter2?key=hunter2" + "x" * 300, "HTTP 401"),
        ("ws://{}hunter2/", "no WebSocket URL"),
        ("kafka://me:hunter2@{}/posts", "--kafka-properties"),
    ],
)
def test_a_refusal_is_one_line_with_no_secret(form, cause, tmp_path, capsys):
    with Jetstream() as server:
        server.refusal = 401
        assert command(form.format(server.address), tmp_path / "out") == 2
        assert cause in (message := capsys.readouterr().err)
        if "WebSocket" not in cause:
            assert (
                lda.main(["--input", form.format(server.address), "--output", f"{tmp_path}/l"]) == 2
            )
    assert "hunter2" not in message + capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_refused_certificate_is_named(tmp_path, monkeypatch, capsys):
    def refuse(*_, **__):
        raise ssl.SSLCertVerificationError(1, "certificate verify failed (_ssl.c:1)")

    monkeypatch.setattr(websocket, "connect", refuse)
    assert command("wss://localhost/subscribe", tmp_path / "out") == 2
    assert "certificate verify failed. Check" in capsys.readouterr().err


def test_any_socket_of_json_records_is_read(heard, tmp_path):
    records = [
        (0, json.dumps({"text": p["text"], "time": p["created_at"]}, indent=1)) for p in POSTS
    ]
    with Jetstream([(0, "hello"), *records[:30]]) as server:
        with live_run(f"ws://{server.address}/feed?cursor=0", tmp_path / "out", *SLOT):
            wait_for(lambda: len(heard) == 30)
        assert server.queries == [{"cursor": ["0"]}]
    assert manifest(tmp_path / "out")["counts"]["rejected"] == 1
