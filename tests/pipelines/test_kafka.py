import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.pipelines.streaming import (
    POSTS,
    command,
    contents,
    holds,
    live_run,
    manifest,
    output,
    run,
    wait_for,
    write,
    written,
)
from tests.servers.kafka import KafkaBroker
from tests.servers.server import LOOPBACK, free_port
from tests.servers.topics import Topic
from transforms.sources.live import messages

SLOT = ("--timeslot", "5m")
START = datetime(2024, 5, 1, tzinfo=UTC)


def spaced(count):
    return [
        POSTS[n % len(POSTS)]
        | {"id": str(n), "created_at": (START + timedelta(seconds=n)).isoformat()}
        for n in range(count)
    ]


def encoded(posts):
    return [json.dumps(post).encode() for post in posts]


@pytest.fixture
def heard(monkeypatch):
    """The ids of the posts that the reader has handed on."""
    kafka = pytest.importorskip("transforms.sources.live.kafka")
    ids, read = [], kafka.read_kafka

    def noting(*arguments):
        for chunk, place in read(*arguments):
            yield chunk, place
            ids.extend(chunk.rows["id"].to_pylist())

    monkeypatch.setattr(kafka, "read_kafka", noting)
    return ids


@pytest.fixture
def read(heard):
    """Runs until so many more posts have come."""

    def until(count, topic, folder, *flags):
        count += len(heard)
        with live_run(topic.address, folder, *flags) as running:
            wait_for(lambda: len(heard) >= count or running.done())
        return output(folder)

    return until


def from_file(posts, tmp_path):
    return run(write(tmp_path / "posts.jsonl", posts), tmp_path / "file", *SLOT)


def test_an_uneven_backlog_and_an_idle_partition_give_the_rows_of_a_file(
    kafka_address, read, tmp_path, monkeypatch
):
    monkeypatch.setattr("transforms.sources.live.kafka.MOST_HELD", 4_000)
    topic, posts = Topic(kafka_address, 4), spaced(40_000)
    topic.send(encoded(posts), lambda n: 2 if n > 30_000 and n % 2 else int(n % 10 == 0))
    assert read(len(posts), topic, tmp_path / "out", *SLOT) == from_file(posts, tmp_path)


def test_a_killed_run_resumes_to_the_rows_of_a_file(kafka_address, tmp_path):
    topic, posts, folder = Topic(kafka_address, 3), spaced(60_000), tmp_path / "out"
    topic.send(encoded(posts[:50_000]), lambda n: n % 7 % 3)
    program = [sys.executable, "-m", "pipelines.stream", "--input", topic.address, *SLOT]
    for least in (1, 25_000):
        with subprocess.Popen(
            [*program, "--output", folder, "--resume"], stdout=subprocess.DEVNULL
        ) as process:
            wait_for(lambda: written(folder) >= least)  # noqa: B023
            process.kill()
    topic.send(encoded(posts[50_000:]), lambda n: n % 3)
    with live_run(topic.address, folder, "--resume"):
        wait_for(lambda: written(folder) >= 59_700)
        last = datetime.fromisoformat(posts[-1]["created_at"]).isoformat()
        wait_for(lambda: manifest(folder)["health"]["last_post"] == last)
    assert output(folder) == from_file(posts, tmp_path)


def test_a_partition_may_be_added_during_a_run_or_between_two(kafka_address, heard, read, tmp_path):
    topic, posts, folder = Topic(kafka_address), spaced(900), tmp_path / "out"
    topic.send(encoded(posts[:300]))
    with live_run(topic.address, folder, *SLOT):
        wait_for(lambda: len(heard) == 300)
        topic.widen(2)
        topic.send(encoded(posts[300:600]), 1)
        wait_for(lambda: len(heard) == 600)
    topic.widen(3)
    topic.send(encoded(posts[600:]), 2)
    assert read(300, topic, folder, "--resume") == from_file(posts, tmp_path)


def test_a_broker_may_go_and_return(kafka_broker, heard, tmp_path):
    topic, posts, folder = Topic(kafka_broker.address), spaced(800), tmp_path / "out"
    topic.send(encoded(posts[:400]))
    with live_run(topic.address, folder, *SLOT):
        wait_for(lambda: len(heard) == 400)
        kafka_broker.restart()
        topic.send(encoded(posts[400:]))
        wait_for(lambda: len(heard) == 800 and manifest(folder)["health"]["reconnects"])
    assert output(folder) == from_file(posts, tmp_path)


def test_odd_messages_are_counted_once_and_posts_get_ids(kafka_address, read, tmp_path):
    topic, folder = Topic(kafka_address), tmp_path / "out"
    posts = [{"text": post["text"], "created_at": post["created_at"]} for post in spaced(4)]
    pretty = json.dumps(posts[1], indent=2).encode()
    topic.send([*encoded(posts[:1]), b"\x00\xff{", None, pretty, *encoded(posts[2:3])])
    read(3, topic, folder, *SLOT)
    topic.send(encoded(posts[3:]))
    found = read(1, topic, folder, "--resume")
    assert [row["id"] for row in found["assignments"]] == ["0-0", "0-3", "0-4", "0-5"]
    assert [row["position"] for row in found["rejected"]] == [1]


def test_expired_offsets_are_an_error_until_the_gap_is_accepted(
    kafka_address, read, tmp_path, capsys
):
    topic, posts, folder = Topic(kafka_address), spaced(300), tmp_path / "out"
    topic.send(encoded(posts[:100]))
    before = read(100, topic, folder, *SLOT)
    topic.send(encoded(posts[100:]))
    topic.expire(250)
    assert command(topic.address, folder, "--resume") == 2
    assert "has expired 150 messages" in capsys.readouterr().err
    assert output(folder) == before
    (tmp_path / "go").write_text("auto.offset.reset=earliest")
    found = read(50, topic, folder, "--resume", "--kafka-properties", tmp_path / "go")
    assert found["counts"]["read"] == 150
    assert "has expired 150 messages" in manifest(folder)["warnings"][0]


def test_another_topic_is_refused_even_under_the_same_name(kafka_address, read, tmp_path, capsys):
    topic, folder = Topic(kafka_address), tmp_path / "out"
    topic.send(encoded(spaced(50)))
    read(50, topic, folder, *SLOT)
    before = contents(folder)
    topic.delete()
    for other in (Topic(kafka_address), Topic(kafka_address, name=topic.name)):
        assert command(other.address, folder, "--resume") == 2
        assert "is another topic" in capsys.readouterr().err
    assert contents(folder) == before


def test_a_run_may_start_at_the_end_and_stop_before_any_post(kafka_address, read, tmp_path):
    topic, posts, folder = Topic(kafka_address), spaced(60), tmp_path / "out"
    topic.send(encoded(posts[:40]))
    (tmp_path / "now").write_text("auto.offset.reset=latest")
    read(0, topic, folder, *SLOT, "--kafka-properties", tmp_path / "now")
    topic.send(encoded(posts[40:]))
    assert read(20, topic, folder, "--resume")["counts"]["read"] == 20


def test_a_wrong_address_is_an_error(kafka_address, tmp_path, capsys, monkeypatch):
    assert command(f"kafka://{kafka_address}/nothing", tmp_path / "out") == 2
    assert "There is no topic" in capsys.readouterr().err
    monkeypatch.setattr(messages, "FIRST_CONTACT_SECONDS", 1)
    assert command(f"kafka://{LOOPBACK}:{free_port()}/posts", tmp_path / "out") == 2
    assert "Connection refused" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_login_comes_from_a_file_and_goes_nowhere(server_setting, read, tmp_path, capfd):
    guarded, controller, plain = (f"{LOOPBACK}:{free_port()}" for _ in range(3))
    module = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    settings = {
        "controller.quorum.voters": f"1@{controller}",
        "listeners": f"PLAINTEXT://{plain},SASL_PLAINTEXT://{guarded},CONTROLLER://{controller}",
        "listener.security.protocol.map": (
            "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT"
        ),
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": f'{module} user_ann="hunter2";',
    }
    broker = KafkaBroker(tmp_path / "kafka", server_setting("KAFKA_JARS"), settings)
    broker.port, login = int(plain.rpartition(":")[2]), tmp_path / "client.properties"
    lines = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"
    lines += f'sasl.jaas.config={module} \\\n  username="ann" password="hunter2";\n'
    with broker:
        topic = Topic(plain)
        topic.send(encoded(spaced(50)))
        topic.address = f"kafka://{guarded}/{topic.name}"
        login.write_text(lines.replace("hunter2", "hunter22"))
        assert command(topic.address, tmp_path / "out", "--kafka-properties", login) == 2
        login.write_text(lines)
        found = read(50, topic, tmp_path / "out", *SLOT, "--kafka-properties", login)
    printed = "".join(capfd.readouterr())
    assert found["counts"]["read"] == 50
    assert "Authentication failed" in printed
    assert "hunter2" not in printed
    assert not holds(tmp_path / "out", "hunter2")
