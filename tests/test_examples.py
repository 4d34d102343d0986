"""Each example runs, and finds what the invented samples hold."""

import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
# A pattern for lines of output, and how many of them there are at least.
EXPECTED = {
    "dataframe": (r"Assigned 600 further articles\.", 1),
    "timeline": (r"\d\d:\d\d to \d\d:\d\d \d+ .+ \[.+\]", 6),
    "beam_stream": (r"\d\d:\d\d \S+( \S+)+", 8),
    "beam_corpus": (r"(lda|mfw) \w.+", 12),
}


@pytest.mark.parametrize(
    "name", sorted({path.stem for path in EXAMPLES.glob("*.py")} - {"invented"})
)
def test_example(name, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    pattern, least = EXPECTED[name]
    lines = capsys.readouterr().out.splitlines()
    assert sum(bool(re.fullmatch(pattern, line)) for line in lines) >= least
    assert not list(tmp_path.iterdir())
