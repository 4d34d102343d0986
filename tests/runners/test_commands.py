"""Each command gives the same run on a portable runner as in this process."""

import ctypes
import importlib
import json
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import apache_beam as beam
import numpy as np
import pytest

from examples import invented
from pipelines import lda, mfw, stream
from pipelines.runner import Runner
from pipelines.streaming import sorting
from tests.runners.helper import in_any_order, write_lines
from transforms.errors import UserError
from transforms.output.datasets import read_dataset

ROOT = Path(__file__).parents[2]
DATASETS = {
    stream: ("topics", "assignments", "merges", "rejected", "stories", "timeline"),
    lda: ("topics", "assignments", "itemsets", "rejected"),
    mfw: ("topics", "assignments", "itemsets", "rejected"),
}


def untidy_files(folder, rows):
    """Three files that each cover the whole span, with repeats and lines that give no row."""
    folder.mkdir()
    rows = [*rows, *rows[:5], rows[9] | {"id": "wordless", "text": "the"}]
    for number in range(3):
        path = write_lines(folder / f"{number}.jsonl", rows[number::3][::-1])
        with Path(path).open("a") as file:
            file.write('{"id": "cut\n\n')
    return str(folder)


@pytest.fixture
def posts(tmp_path, monkeypatch):
    monkeypatch.setattr(sorting, "BATCH_POSTS", 1_000)
    rows = invented.posts()
    rows = [row | {"lang": ("en", "de", None)[n % 7 % 3]} for n, row in enumerate(rows)]
    strays = [rows[0] | {"id": year, "created_at": f"{year}-01-02"} for year in ("1970", "2099")]
    return untidy_files(tmp_path / "posts", rows + strays)


def compare(command, arguments, folder, runner_flags):
    """Run here and there, check that all is equal, and return the runner's manifest."""
    here, there = folder / "here", folder / "there"
    assert command.main([*arguments, "--output", str(here)]) == 0
    assert command.main([*arguments, "--output", str(there), *runner_flags]) == 0
    for name in DATASETS[command]:
        ours, theirs = (read_dataset(str(run), name) for run in (here, there))
        assert theirs.schema == ours.schema
        assert in_any_order(theirs.to_pylist()) == in_any_order(ours.to_pylist()), name
        assert len(ours) or name == "merges"
    ours, theirs = (json.loads((run / "run.json").read_text()) for run in (here, there))
    for part in ("status", "counts", "skipped", "settings", "metrics", "warnings"):
        assert theirs[part] == ours[part], part
    assert (there / "report.html").exists()
    assert not (there / "_scratch").exists()
    return theirs


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--preset paper-facup",
        "--key-field lang --with-terms",
        "--reset-every 1h",
        "--key-field lang --reset-every 30m --timeslot 5m --comm-int 2m",
    ],
)
def test_stream(flags, posts, tmp_path, runner_flags):
    counts = compare(stream, ["--input", posts, *flags.split()], tmp_path, runner_flags)["counts"]
    assert (counts["stray"], counts["duplicate"], counts["rejected"]) == (2, 5, 3)


@pytest.mark.parametrize(("command", "flags"), [(lda, "--topics 3,6 --iterations 100"), (mfw, "")])
def test_a_corpus_and_then_its_model(command, flags, tmp_path, runner_flags):
    first, second = (untidy_files(tmp_path / f"{n}", invented.documents(n)) for n in range(2))
    compare(command, ["--input", first, *flags.split()], tmp_path / "fit", runner_flags)
    with (
        np.load(tmp_path / "fit/here/model/arrays.npz") as ours,
        np.load(tmp_path / "fit/there/model/arrays.npz") as theirs,
    ):
        np.testing.assert_equal(dict(theirs), dict(ours))
    arguments = ["--input", second, "--model", str(tmp_path / "fit/there"), "--with-terms"]
    compare(command, arguments, tmp_path / "assign", runner_flags)


def test_workers_in_processes_of_their_own(posts, tmp_path, runner_flags, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    flags = [*runner_flags, "--experiments=use_loopback_process_worker"]
    compare(stream, ["--input", posts, "--key-field", "lang"], tmp_path, flags)


def test_a_mistake_found_on_a_worker_is_one_line(tmp_path, runner_flags):
    source = write_lines(tmp_path / "few.jsonl", invented.documents()[:5])
    command = [sys.executable, "-m", "pipelines.lda", "--input", source]
    command += ["--output", str(tmp_path / "run"), "--topics", "20"]
    here, there = (
        subprocess.run(command + flags, cwd=ROOT, capture_output=True, text=True, timeout=120)
        for flags in ([], runner_flags)
    )
    assert (there.returncode, there.stderr) == (2, here.stderr)
    assert there.stderr.startswith("error: 20 topics need")
    assert there.stderr.count("\n") == 1
    assert not (tmp_path / "run").exists()


def test_a_job_server_that_does_not_answer_is_one_line(posts, tmp_path, runner_flags, capsys):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        flags = [f"--job_endpoint=127.0.0.1:{silent.getsockname()[1]}", "--job_server_timeout=1"]
        arguments = ["--input", posts, "--output", str(tmp_path / "run"), *runner_flags, *flags]
        assert stream.main(arguments) == 2
    assert "the job server does not answer" in capsys.readouterr().err


def _read_missing_file(_):
    Path("/no/such/posts.jsonl").read_bytes()


def _import_missing_package(_):
    importlib.import_module("no_such_package")


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (_read_missing_file, r"No such file or directory: '/no/such/posts.jsonl'\. Give paths"),
        (_import_missing_package, r"No module named 'no_such_package'\. Install topictide"),
    ],
)
def test_a_badly_set_up_worker_is_named_with_a_remedy(step, message, runner_flags):
    with pytest.raises(UserError, match=message), Runner(runner_flags).pipeline() as pipeline:
        pipeline | beam.Impulse() | beam.Map(step)


def _interrupt_in_callback(_):
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
    for _ in range(1_000):
        time.sleep(0.01)
    raise TimeoutError


def test_ctrl_c_that_lands_in_a_c_callback_still_ends_a_local_run(capsys):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), Runner([]).pipeline() as pipeline:
            pipeline | beam.Impulse() | beam.Map(_interrupt_in_callback)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert capsys.readouterr().err == ""
