"""Untidy invented input, and a check that two runs of it are the same."""

import json
import subprocess
import sys
from pathlib import Path

from examples import invented
from tests.runners.helper import in_any_order, write_lines
from transforms import files
from transforms.output.datasets import read_dataset

ROOT = Path(__file__).parents[2]
WATCHES = "--watch water=flood,river --watch cup=goal"


def untidy_files(folder, rows):
    """Three files that each cover the whole span, with repeats and lines that give no row."""
    folder.mkdir()
    rows = [*rows, *rows[:5], rows[9] | {"id": "wordless", "text": "the"}]
    for number in range(3):
        path = write_lines(folder / f"{number}.jsonl", rows[number::3][::-1])
        with Path(path).open("a") as file:
            file.write('{"id": "cut\n\n')
    return str(folder)


def untidy_posts(folder):
    rows = invented.posts()
    rows = [row | {"lang": ("en", "de", None)[n % 7 % 3]} for n, row in enumerate(rows)]
    strays = [rows[0] | {"id": year, "created_at": f"{year}-01-02"} for year in ("1970", "2099")]
    return untidy_files(folder, rows + 2 * strays)


def compare(command, arguments, folder, flags, there=None):
    """Run here and with the flags, check that all is equal, and return the manifest."""
    here, there = str(folder / "here"), there or str(folder / "there")
    assert command.main([*arguments, "--output", here]) == 0
    assert command.main([*arguments, "--output", there, *flags]) == 0
    return assert_same_run(here, there)


def assert_same_run(here, there):
    assert _contents(there) == _contents(here)
    for name in {name.partition("/")[0] for name in files.names_below(here) if "/part-" in name}:
        ours, theirs = (read_dataset(run, name) for run in (here, there))
        assert theirs.schema == ours.schema
        assert _rows(theirs) == _rows(ours), name
        assert len(ours) or name not in ("topics", "assignments")
    ours, theirs = (json.loads(files.read_bytes(f"{run}/run.json")) for run in (here, there))
    for part in ("status", "counts", "skipped", "settings", "metrics", "warnings"):
        assert theirs[part] == ours[part], part
    return theirs


def _contents(run):
    return {name.partition("/")[0] for name in files.names_below(run)} - {".lock", "_checkpoint"}


def _rows(table):
    if "source" in table.column_names:  # a copy of the input may lie elsewhere
        names = [Path(source).name for source in table["source"].to_pylist()]
        table = table.drop_columns("source").append_column("source", [names])
    return in_any_order(table.to_pylist())


def started(*arguments, prefix=(), environment=None):
    """`topictide` in a process of its own, whose stderr is all that a user would see."""
    return subprocess.Popen(
        [*prefix, sys.executable, "-m", "topictide", *map(str, arguments)],
        cwd=ROOT,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def outcome(process):
    """The exit status and stderr."""
    try:
        errors = process.communicate(timeout=180)[1]
    finally:
        process.kill()
    return process.returncode, errors
