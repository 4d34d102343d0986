"""The local run's rows come from the graph's steps and the DoFn's timers."""

import pytest
from apache_beam.runners.worker.bundle_processor import OutputTimer

from tests.pipelines.streaming import POSTS, run, write
from transforms.text import beam as text_steps


@pytest.fixture
def posts(tmp_path):
    return write(tmp_path / "posts.jsonl", [post | {"text": "#riverflood"} for post in POSTS[:300]])


def test_hashtags_are_split_by_their_step_of_the_graph(posts, tmp_path, monkeypatch):
    def terms(folder):
        return run(posts, tmp_path / folder, "--with-terms")["assignments"][0]["terms"]

    assert terms("with") == ["river", "flood"]
    monkeypatch.setattr(text_steps.SplitHashtags, "expand", lambda _, batches: batches)
    assert terms("without") == ["riverflood"]


def test_both_timers_are_set_and_one_closes_the_input(posts, tmp_path, monkeypatch):
    whole, timers = run(posts, tmp_path / "whole"), set()
    monkeypatch.setattr(OutputTimer, "set", lambda timer, _: timers.add(timer._timer_family_id))
    unclosed = run(posts, tmp_path / "unclosed")
    assert timers == {"ts-exchange", "ts-eviction"}
    assert len(unclosed["assignments"]) < len(whole["assignments"]) == 300
