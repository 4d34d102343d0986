"""`by`, from a table to shares/ and the page."""

from pathlib import Path

import pandas as pd
import pytest

import topictide
from pipelines import mfw
from tests.transforms.corpus.helper import themed_rows

MARKUP = '<img src=x onerror="window.hacked=1">'
# Row i has theme i % 3, so each year and each desk has one theme.
FRAME = pd.DataFrame(themed_rows(90)).assign(
    published=pd.to_datetime(["2019-03-01", "2020-07-15", "2023-01-31"] * 30),
    weights=["floods", MARKUP, None] * 30,
)


def test_dates_give_shares_by_year_and_a_model_groups_again():
    result = topictide.lda(FRAME, topics=3, by="published")
    shares = result.shares.to_pandas().pivot(index="group", columns="topic_id", values="share")
    assert shares.index.tolist() == ["2019", "2020", "2023"]
    assert (shares.max(axis=1) > 0.95).all()
    weights = result.join(FRAME).groupby("published").topic_weights.sum() / 30
    assert shares.to_numpy() == pytest.approx(pd.DataFrame(weights.tolist()).to_numpy(), abs=1e-6)
    assert Path(result.report).read_text().count('aria-label="Share of topic') == 3

    # A field with the name of one of lda's own columns.
    again = topictide.lda(FRAME, model=result, by="weights")
    assert again.shares["group"].to_pylist()[::3] == [MARKUP, "floods", None]
    page = Path(again.report).read_text()
    assert "&lt;img src=x" in page
    assert MARKUP not in page


def test_the_command_prints_each_groups_typical_cluster(tmp_path, capsys):
    FRAME.to_csv(tmp_path / "news.csv", index=False)
    flags = ["--input", str(tmp_path / "news.csv"), "--output", str(tmp_path / "out")]
    assert mfw.main([*flags, "--by", "publishd"]) == 2
    assert capsys.readouterr().err.endswith("name one with --by.\n")
    assert mfw.main([*flags, "--topics", "3", "--by", "published:month"]) == 0
    assert "2020-07          30   1.000    0.333" in capsys.readouterr().out
    shares = topictide.open_run(tmp_path / "out").shares
    assert sorted(shares["documents"].to_pylist()) == [0] * 6 + [30] * 3
    assert mfw.main([*flags, "--topics", "3", "--overwrite"]) == 0
    assert not (tmp_path / "out/shares").exists()
