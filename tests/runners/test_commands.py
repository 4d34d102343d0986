"""Each command gives the same run on a cluster as in this process."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

from examples import invented
from pipelines import lda, mfw, stream
from pipelines.streaming import sorting
from tests.runners.comparing import (
    ROOT,
    WATCHES,
    assert_same_run,
    compare,
    outcome,
    started,
    untidy_files,
    untidy_posts,
)


@pytest.fixture
def posts(tmp_path, monkeypatch):
    monkeypatch.setattr(sorting, "BATCH_POSTS", 1_000)
    return untidy_posts(tmp_path / "posts")


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--preset paper-facup",
        f"--key-field lang --with-terms {WATCHES}",
        "--key-field lang --reset-every 30m --timeslot 5m --comm-int 2m",
    ],
)
def test_stream(flags, posts, tmp_path, cluster_flags):
    counts = compare(stream, ["--input", posts, *flags.split()], tmp_path, cluster_flags)["counts"]
    assert (counts["stray"], counts["duplicate"], counts["rejected"]) == (4, 5, 3)


@pytest.mark.parametrize(("command", "flags"), [(lda, "--topics 4,6 --iterations 100"), (mfw, "")])
def test_a_corpus_and_then_its_model(command, flags, tmp_path, cluster_flags):
    first, second = (untidy_files(tmp_path / f"{n}", invented.documents(n)) for n in range(2))
    compare(command, ["--input", first, *flags.split()], tmp_path / "fit", cluster_flags)
    with (
        np.load(tmp_path / "fit/here/model/arrays.npz") as ours,
        np.load(tmp_path / "fit/there/model/arrays.npz") as theirs,
    ):
        np.testing.assert_equal(dict(theirs), dict(ours))
    arguments = ["--input", second, "--model", str(tmp_path / "fit/there"), "--with-terms"]
    compare(command, arguments, tmp_path / "assign", cluster_flags)


def test_workers_in_processes_of_their_own(posts, tmp_path, runner_flags, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    flags = [*runner_flags, "--experiments=use_loopback_process_worker", "--max_bundle_size=9"]
    compare(stream, ["--input", posts, "--key-field", "lang"], tmp_path, flags)


@pytest.mark.parametrize("command", [stream, mfw])
def test_paths_may_be_relative_to_the_launcher(command, posts, dask_flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.make_archive("more", "zip", posts)
    compare(command, ["--input", "posts/1*", "./more.zip"], Path(), dask_flags)


def test_a_workers_warning_reaches_the_user_once(posts, tmp_path, cluster_flags, capsys):
    cut = tmp_path / "cut.jsonl.gz"
    cut.write_bytes(gzip.compress(Path(posts, "0.jsonl").read_bytes())[:-500])
    arguments = ["--input", str(cut), "--output", str(tmp_path / "run"), *cluster_flags]
    assert stream.main(arguments) == 0
    assert capsys.readouterr().err.count(f"warning: {cut} is cut off") == 1


def test_dask_with_no_scheduler_uses_this_machines_cores(posts, tmp_path, dask_flags):
    arguments = ["stream", "--input", posts, "--key-field", "lang", "--output"]
    here = outcome(started(*arguments, tmp_path / "here"))
    assert outcome(started(*arguments, tmp_path / "there", "--runner=DaskRunner")) == here
    assert_same_run(str(tmp_path / "here"), str(tmp_path / "there"))
