from pathlib import Path

import numpy as np
import pytest

from pipelines import report
from tests.transforms.report.runs import (
    at,
    data_in,
    document_run,
    mappable_run,
    page_of,
    story,
    story_run,
    stream_run,
)


@pytest.fixture
def folder(tmp_path):
    stories = [
        story(2 * slot + number, "river flood", {slot: 5}, key=key)
        for slot in range(4)
        for number, key in enumerate(["en", "ar"])
    ]
    return story_run(tmp_path / "run", stories)


def test_a_run_that_has_written_nothing_yet_gets_a_page(tmp_path):
    folder = stream_run(tmp_path, [], status="running", settings={})
    assert report.main([folder]) == 0
    assert "still going" in page_of(folder)


def test_a_key_and_times_narrow_the_page(folder):
    narrow = ["--key", "ar", "--since", "2024-05-18T13:15", "--until", "2024-05-18T14:30+01:00"]
    assert report.main([folder, *narrow]) == 0
    assert data_in(page_of(folder))["stories"]["id"] == ["3", "5"]


def test_another_file_is_replaced_only_on_request(folder, tmp_path):
    other = tmp_path / "other.html"
    other.write_text("mine")
    assert report.main([folder, "--output", str(other)]) == 2
    assert other.read_text() == "mine"
    assert report.main([folder, "--output", str(other), "--overwrite"]) == 0
    assert data_in(other.read_text(encoding="utf-8"))["keyCount"] == 2
    assert not Path(folder, "report.html").exists()


def test_the_map_puts_a_topics_posts_together(tmp_path):
    folder = mappable_run(tmp_path)
    assert report.main([folder, "--map"]) == 0
    slot_map = data_in(page_of(folder))["map"]
    assert slot_map["slotStart"] == at(1).timestamp() * 1000
    places, topics = np.column_stack([slot_map["x"], slot_map["y"]]), np.array(slot_map["topic"])
    distances = np.linalg.norm(places[:, None] - places, axis=2) + 9 * np.eye(40)
    assert (topics[distances.argmin(axis=1)] == topics).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--key", "fr"], "no slot for that --key"),
        (["--since", "yesterday"], "not a time"),
        (["--map", "2020-01-01"], "no slot at 2020-01-01"),
        (["--map", "2024-05-18T13:05"], "too few posts"),
    ],
)
def test_a_mistake_gets_one_line(folder, capsys, arguments, message):
    assert report.main([folder, *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_only_a_stream_has_a_map(tmp_path, capsys):
    assert report.main([document_run(tmp_path, "lda", []), "--map"]) == 2
    assert "for a stream run" in capsys.readouterr().err
