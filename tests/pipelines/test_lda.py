import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import topictide
from pipelines import report
from pipelines.lda import main
from tests.transforms.corpus.helper import themed_rows
from transforms.output.datasets import read_dataset
from transforms.output.manifest import read_manifest

QUICK = ("--topics", "3", "--iterations", "50", "--alpha", "0.1")


def run(folder, rows, *flags):
    """Rows are dicts, or lines as they should stand in the file."""
    source = folder.with_suffix(".jsonl")
    lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
    source.write_text("".join(line + "\n" for line in lines))
    return main(["--input", str(source), "--output", str(folder), *flags])


def rows_of(folder, dataset):
    return read_dataset(str(folder), dataset).to_pylist()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lda") / "trained"
    stopwords = folder.with_suffix(".txt")
    stopwords.write_text("boat\n")
    assert run(folder, themed_rows(90), *QUICK, "--stopwords", str(stopwords)) == 0
    return folder


def test_themes_become_topics_with_labels_examples_and_figures(trained):
    assignments = rows_of(trained, "assignments")
    assert len({(int(row["id"]) % 3, row["topic_id"]) for row in assignments}) == 3
    for row in assignments:
        assert sum(row["weights"]) == pytest.approx(1, abs=1e-5)
        assert row["score"] == row["weights"][row["topic_id"]] == max(row["weights"])
    for topic in rows_of(trained, "topics"):
        own = [row for row in assignments if row["topic_id"] == topic["topic_id"]]
        best = sorted(own, key=lambda row: (-row["score"], row["text"]))
        assert (topic["size"], topic["examples"]) == (30, [row["text"] for row in best[:3]])
        assert set(topic["label"].replace(",", "").split()) <= set(topic["keywords"])
    manifest = read_manifest(str(trained))
    assert (manifest.status, manifest.settings["held_out_documents"]) == ("finished", 9)
    assert 5 < manifest.metrics["perplexity"] < 8
    assert (trained / "report.html").exists()
    assert not (trained / "_scratch").exists()


def test_every_record_is_accounted_for(tmp_path, capsys):
    rows = themed_rows(30)
    shared = [{"id": "1.23E+18", "text": text} for text in ("river flood", "goal coach")]
    lines = [*rows, rows[4], {"id": "e", "text": "https://t.co/x"}, "{broken", "", *shared]
    assert run(tmp_path / "out", lines, *QUICK, "--with-terms") == 0
    manifest = read_manifest(str(tmp_path / "out"))
    outcomes = {
        "clustered": 32,
        "empty": 1,
        "duplicate": 1,
        "stray": 0,
        "unlike": 0,
        "rejected": 1,
        "skipped": 1,
    }
    assert manifest.counts == {"read": 36, **outcomes}
    assert [(row["id"], row["reason"]) for row in rows_of(tmp_path / "out", "assignments")][
        29:
    ] == [
        ("29", None),
        ("4", "duplicate"),
        ("e", "empty"),
        ("1.23E+18", None),
        ("1.23E+18", None),
    ]
    assert rows_of(tmp_path / "out", "assignments")[-1]["terms"] == ["goal", "coach"]
    assert len(rows_of(tmp_path / "out", "rejected")) == len(manifest.warnings) == 1
    assert capsys.readouterr().err.count("spreadsheet") == 1


def test_the_papers_table_6(tmp_path):
    texts = ["problem result order solver present", *["algorithm show state find result"] * 2]
    rows = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    assert run(tmp_path / "out", rows, "--topics", "1", "--min-support", "2") == 0
    found = {row["support"]: row["adds"] for row in rows_of(tmp_path / "out", "itemsets")}
    assert found == {3: ["result"], 2: ["algorithm", "show", "state", "find"]}
    assert read_manifest(str(tmp_path / "out")).metrics["perplexity"] is None


def test_a_saved_model_assigns_as_its_run_did_with_its_own_stop_words(trained, tmp_path):
    new = [{"id": "a", "text": "boat"}, {"id": "b", "text": "zeppelin"}]
    assert run(tmp_path / "out", [*themed_rows(10), *new], "--model", str(trained)) == 0
    *known, stopped, unknown = rows_of(tmp_path / "out", "assignments")
    assert known == rows_of(trained, "assignments")[:10]
    assert (stopped["reason"], unknown["reason"], unknown["weights"]) == ("empty", "stray", None)
    assert rows_of(tmp_path / "out", "itemsets") == rows_of(trained, "itemsets")
    sizes = {topic["topic_id"]: topic["size"] for topic in rows_of(tmp_path / "out", "topics")}
    assert sizes == Counter(row["topic_id"] for row in known)


def test_a_run_may_replace_the_folder_of_its_own_model(trained, tmp_path):
    folder = tmp_path / "out"
    assert run(folder, themed_rows(5), "--model", str(trained)) == 0
    assert run(folder, [{"text": "zeppelin"}], "--model", str(folder), "--overwrite") == 0
    assert read_manifest(str(folder)).counts["stray"] == 1
    assert (folder / "model/arrays.npz").read_bytes() == (trained / "model/arrays.npz").read_bytes()


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (["{broken"], (), "JSON"),
        (themed_rows(10), ("--topics", "2,20"), "20 topics need as many documents"),
        (themed_rows(10), ("--topics", "2,,3"), "'' is not a whole number"),
        (themed_rows(30), ("--topics", "2,3", "--holdout", "0"), "Raise --holdout"),
        (themed_rows(5), ("--topics", "2,3"), "Too little text is held out"),
        ([{"id": "1", "text": "the"}], (), "No document has a word"),
        (themed_rows(10), ("--model", "missing"), "holds no model"),
        (themed_rows(10), ("--model", "any", "--topics", "3"), "Leave out --topics"),
        (themed_rows(10), ("--alpha", "0"), "--alpha"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(tmp_path, capsys, rows, flags, message):
    assert run(tmp_path / "out", rows, *flags) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ")
    assert message in line
    assert not (tmp_path / "out").exists()


def test_topics_without_itemsets_are_labelled_by_keywords_with_a_warning(tmp_path):
    assert run(tmp_path / "out", themed_rows(30), *QUICK, "--min-support", "99") == 0
    assert rows_of(tmp_path / "out", "itemsets") == []
    for topic in rows_of(tmp_path / "out", "topics"):
        assert topic["label"] == ", ".join(topic["keywords"][:3])
    (warning,) = read_manifest(str(tmp_path / "out")).warnings
    assert "Lower --min-support" in warning


def test_with_no_options_all_is_chosen_from_the_data_and_the_run_says_so(tmp_path, capsys):
    assert run(tmp_path / "out", themed_rows(150)) == 0
    result = topictide.open_run(tmp_path / "out")
    assert result.settings["chosen_from_data"] == ["topics", "alpha", "beta", "iterations"]
    assert (result.settings["topics"], result.warnings) == (3, [])
    assert result.settings["iterations"] <= 200
    assert [row["topics"] for row in result.comparison.to_pylist() if row["kept"]] == [3]
    assert min(result.topics["coherence"].to_pylist()) > 0.5
    assert "Chose 3 topics" in capsys.readouterr().err
    assert "Why 3 topics" in Path(result.report).read_text()


def test_a_sweep_keeps_what_a_run_of_the_best_number_finds():
    frame = pd.DataFrame(themed_rows(90))
    swept, *alone = (topictide.lda(frame, topics=topics) for topics in ([8, 2, 3], 3, 8))
    assert swept.comparison["topics"].to_pylist() == [2, 3, 8]
    assert swept.comparison["kept"].to_pylist() == [False, True, False]
    assert swept.comparison["perplexity"].to_pylist()[1:] == [
        result.metrics["perplexity"] for result in alone
    ]
    assert (swept.topics, swept.assignments) == (alone[0].topics, alone[0].assignments)
    assert len(alone[0].comparison) == 0


def test_topic_words_have_the_weights_and_the_written_forms(trained):
    result = topictide.open_run(trained)
    words = result.topic_words.to_pandas()
    for topic in result.topics.to_pylist():
        own = words[words.topic_id == topic["topic_id"]]
        assert own["rank"].tolist() == list(range(1, len(own) + 1))
        assert own.word.tolist()[:10] == topic["keywords"]
        beta, terms = result.settings["beta"], words.term.nunique()
        expected = (own.tokens + beta) / (own.tokens.sum() + terms * beta)
        np.testing.assert_allclose(own.weight, expected, rtol=1e-6)
    assert set(words[words.term == "vaccin"].word) == {"vaccine"}
    np.testing.assert_allclose(words.groupby("term").exclusivity.sum(), 1)


def test_the_papers_preset_fills_in_only_what_was_not_given(tmp_path):
    rows = [{"id": "a", "text": "generously fairly"}, *themed_rows(60)]
    assert run(tmp_path / "out", rows, "--preset", "paper", "--topics", "4", "--with-terms") == 0
    result = topictide.open_run(tmp_path / "out")
    expected = {"topics": 4, "alpha": 12.5, "beta": 0.01, "iterations": 1000, "max_support": 0.2}
    assert result.settings.items() >= (expected | {"averaged_states": 1}).items()
    assert set(result.topics["alpha"].to_pylist()) == {12.5}
    assert result.assignments["terms"][0].as_py() == ["gener", "fairli"]  # as Porter has them


def test_a_run_of_format_1_opens_joins_and_assigns_as_it_did(tmp_path):
    """The archive is release 0.1.0's run on invented texts, some of which mix two themes."""
    shutil.unpack_archive(Path(__file__).with_name("lda_format_1.zip"), tmp_path / "old")
    old = topictide.open_run(tmp_path / "old")
    frame = old.assignments.select(["id", "text"]).to_pandas().assign(title="river flood")
    new = topictide.lda(frame, model=old)
    for name in ("topics", "assignments", "itemsets"):
        before = getattr(old, name)
        assert getattr(new, name).select(before.column_names).to_pylist() == before.to_pylist()
    assert list(new.join(frame).topic_id) == list(old.join(frame).topic_id)
    assert len(old.topic_words) == 0 < len(new.topic_words)
    joined = old.join(frame[::-1]).topic_weights
    assert [list(row) for row in joined] == old.assignments["weights"].to_pylist()[::-1]
    assert report.main([old.folder]) == 0
    assert old.topics["label"][0].as_py() in Path(old.report).read_text()
