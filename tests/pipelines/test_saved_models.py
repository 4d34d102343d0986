import json
import shutil
from pathlib import Path

import pyarrow.json
import pytest

import topictide
from examples.invented import documents
from pipelines import report

# It has a word of the invented newspaper's, so it is no stray.
FOREIGN = "Zebras graze the savanna, far from any harvest, among giraffes, gazelles and acacias"


@pytest.mark.parametrize("method", [topictide.lda, topictide.mfw])
def test_a_document_unlike_the_corpus_gets_no_topic_and_many_get_a_warning(method):
    texts = [row["text"] for row in documents()]
    trained = method({"text": [*texts[:200], FOREIGN.replace("a", "o") + " harvest"]}, topics=6)
    assert trained.counts["clustered"] == 201

    few = method({"text": [FOREIGN, *texts[200:240]]}, model=trained)
    assert few.assignments["reason"].to_pylist() == ["unlike"] + [None] * 40
    assert few.assignments["topic_id"].null_count == 1
    assert (few.counts["unlike"], few.warnings) == (1, [])

    mixed = {"text": [FOREIGN, "xylophone", "the", texts[200]]}
    many = method(mixed, model=few)
    assert many.assignments["reason"].to_pylist() == ["unlike", "stray", "empty", None]
    assert many.warnings[0].startswith("2 of 3 documents are unlike")
    assert method(mixed, model=trained, assign_all=True).counts["clustered"] == 2


@pytest.mark.parametrize("name", ["default", "paper"])
def test_an_mfw_run_of_format_1_opens_joins_reports_and_assigns_as_it_did(tmp_path, name):
    """Release 0.1.0 made these runs from invented articles."""
    shutil.unpack_archive(Path(__file__).with_name("mfw_format_1.zip"), tmp_path)
    assert json.loads((tmp_path / name / "run.json").read_text())["format_version"] == 1
    old = topictide.open_run(tmp_path / name)
    joined = old.join(pyarrow.json.read_json(tmp_path / "articles.jsonl"))
    assert joined["topic_id"] == old.assignments["topic_id"]
    assert report.main([old.folder]) == 0
    assert old.topics["label"][0].as_py() in Path(old.report).read_text()

    then = topictide.open_run(tmp_path / f"{name}-new")
    now = topictide.mfw(tmp_path / "new.jsonl", model=old)
    for column in ("id", "topic_id", "reason"):
        assert now.assignments[column] == then.assignments[column]
    scores = now.assignments["score"].to_pylist()
    assert scores == pytest.approx(then.assignments["score"].to_pylist(), abs=1e-5)
    assert now.topics["label"] == then.topics["label"]
