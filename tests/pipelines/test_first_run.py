import subprocess

import pytest

from pipelines.streaming import first_run
from stateful.stories.placing import place
from transforms.compiled import is_cached
from transforms.text import TextOptions


@pytest.fixture
def started(monkeypatch):
    """The processes that get started, on a machine of two cores."""
    processes = []

    class Noted(subprocess.Popen):
        def __enter__(self):
            processes.append(self)
            return self

    monkeypatch.setattr(first_run.subprocess, "Popen", Noted)
    monkeypatch.setattr(first_run, "core_count", lambda: 2)
    return processes


def test_only_a_first_run_has_another_process_compile(started, monkeypatch):
    with monkeypatch.context() as first:
        first.setattr(first_run, "is_cached", lambda _: False)
        first_run.load_kernels(TextOptions())
    assert [process.returncode for process in started] == [0]
    assert is_cached(place)
    first_run.load_kernels(TextOptions())
    assert len(started) == 1
