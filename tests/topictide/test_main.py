import subprocess
import sys
from pathlib import Path

import pytest

import topictide
from pipelines.cli import command
from topictide.__main__ import COMMANDS, main


@pytest.fixture
def tunings(monkeypatch):
    calls = []
    monkeypatch.setattr(command, "tune_process", lambda **_: calls.append(True))
    return calls


@pytest.fixture
def run(monkeypatch, capsys, tunings):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["topictide", *arguments])
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_each_command_and_gives_its_example(run, name):
    assert f"\n  {name} " in run("--help")[1]
    status, out, _ = run(name, "--help")
    assert status == 0
    assert f"example:\n  topictide {name} " in out
    assert run("help", name)[1] == out


def test_version(run):
    assert run("--version") == (0, f"topictide {topictide.__version__}\n", "")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [([], "commands:"), (["Steam"], "Did you mean stream?"), (["--input", "x"], "stream, lda")],
)
def test_a_missing_or_unknown_command_is_a_mistake(run, arguments, said):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert said in err


def test_the_command_gets_its_arguments_and_tunes_the_process(run, tunings, tmp_path):
    status, _, err = run("report", str(tmp_path))
    assert (status, tunings) == (2, [True])
    assert f"{tmp_path} has no run.json" in err


def test_import_and_help_load_nothing_heavy():
    script = """
import contextlib, sys
from topictide.__main__ import COMMANDS, main
for name in COMMANDS:
    sys.argv[1:] = [name, "--help"]
    with contextlib.suppress(SystemExit):
        main()
sys.exit(sorted({"apache_beam", "numba", "numpy", "pyarrow"} & set(sys.modules)) or 0)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, cwd=Path(__file__).parents[2]
    )
    assert (done.returncode, done.stderr) == (0, b"")
