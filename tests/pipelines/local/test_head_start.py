import json
import threading

import pytest

from pipelines import mfw
from pipelines.corpus_job import corpus_job
from pipelines.local import head_start
from tests.transforms.corpus.helper import themed_rows
from transforms.corpus import pieces, writing
from transforms.wordsets.method import Mfw


@pytest.fixture
def arguments(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "SHARD_ROWS", 1)
    source = tmp_path / "in.jsonl"
    source.write_text("".join(json.dumps(row) + "\n" for row in themed_rows(90)))
    return ["--input", str(source), "--output", str(tmp_path / "out")]


def test_a_run_that_fails_meanwhile_stops_the_reading_and_leaves_nothing(arguments, tmp_path):
    threads, options = set(threading.enumerate()), mfw.build_parser().options(arguments)
    with (
        pytest.raises(KeyboardInterrupt),
        corpus_job(options, Mfw()) as job,
        head_start.head_start(job, Mfw()),
    ):
        raise KeyboardInterrupt
    assert set(threading.enumerate()) <= threads
    assert not any(path.is_file() for path in (tmp_path / "out").rglob("*"))


@pytest.mark.parametrize(("module", "name"), [(head_start, "write_shard"), (writing, "write_part")])
def test_a_threads_failure_is_the_runs(arguments, tmp_path, monkeypatch, capsys, module, name):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(module, name, fail)
    assert mfw.main(arguments) == 2
    assert "error: No space left on device" in capsys.readouterr().err
    assert not any(path.is_file() for path in (tmp_path / "out").rglob("*"))
