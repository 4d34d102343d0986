import json

import pytest

from pipelines import evaluate
from tests.transforms.report.runs import at, document_run, stream_run, topic_row, write_rows
from transforms.output import schemas

LABELS = {"1": "flood", "2": "flood", "3": "fire", "4": "fire"}


@pytest.fixture
def folder(tmp_path):
    topics = [topic_row(0, 1, "river flood"), topic_row(0, 2, "mill fire", rank=2)]
    folder = stream_run(tmp_path / "run", topics)
    assign(folder, ("1", 1, None), ("2", 1, None), ("3", 2, None), ("4", None, "empty"))
    return folder


def assign(folder, *rows, name="0"):
    records = [dict(zip(("id", "topic_id", "reason"), row, strict=True)) for row in rows]
    write_rows(folder, "assignments", schemas.ASSIGNMENTS, records, name)


@pytest.fixture
def file(tmp_path):
    def write(content, name="side.jsonl"):
        if not isinstance(content, str):
            content = "".join(json.dumps(row, default=str) + "\n" for row in content)
        (tmp_path / name).write_text(content, encoding="utf-8")
        return str(tmp_path / name)

    return write


@pytest.fixture
def scores(capsys):
    def run(*arguments):
        assert evaluate.main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_labels_give_the_same_scores_in_any_format(folder, file, scores):
    posts = file([{"id": int(i), "text": "a b", "label": label} for i, label in LABELS.items()])
    lines = "".join(f"{i};{label}\r\n" for i, label in LABELS.items())
    table = file(f"\ufeffID;Event\r\n{lines}5;\r\n", "labels.csv")
    found = scores(folder, "--labels", posts)
    assert found == scores(folder, "--labels", table, "--label-field", "event")
    assert found["labels"].items() >= {"accuracy": 0.75, "clusters": 2, "unassigned": 1}.items()


def test_a_label_is_the_same_however_its_accent_is_stored(folder, file, scores):
    labels = {"1": "crue \u00e9clair", "2": "crue e\u0301clair", "3": "feu"}
    found = scores(folder, "--labels", file([{"id": i, "label": it} for i, it in labels.items()]))
    assert found["labels"]["accuracy"] == 1


def test_repeated_unknown_and_ambiguous_ids_do_not_distort_the_scores(folder, file, scores):
    assign(folder, ("1", None, "duplicate"), ("7", 1, None), ("7", 2, None), name="1")
    pairs = [*LABELS.items(), ("1", "flood"), ("4", "flood"), ("7", "fire"), ("9", 3), ("2", None)]
    found = scores(folder, "--labels", file([{"id": i, "label": label} for i, label in pairs]))
    assert found["labels"].items() >= {"rows": 3, "nmi": 1, "missing": 1, "ambiguous": 2}.items()


def test_truth_is_scored_at_each_k(folder, file, scores):
    truth = file([{"slot_start": at(0), "required": [["fires"]]}])
    found = scores(folder, "--truth", truth)["truth"]
    assert [(row["k"], row["found"]) for row in found] == [(1, 0), (2, 1), (5, 1), (10, 1)]
    assert (
        scores(folder, "--truth", truth, "--at", "2", "--keywords", "1")["truth"][0]["found"] == 0
    )


def test_the_topics_of_documents_rank_by_size(tmp_path, file, scores):
    topics = [{"topic_id": 0, "keywords": ["farm"], "size": 1}]
    topics.append({"topic_id": 1, "keywords": ["goal"], "size": 5})
    folder = document_run(tmp_path / "lda", "lda", topics)
    found = scores(folder, "--truth", file([{"required": [["farms"]]}]), "--at", "1", "2")
    assert [row["found"] for row in found["truth"]] == [0, 1]


def test_both_kinds_of_score_print_as_tables(folder, file, capsys):
    labels = file([{"id": i, "label": label} for i, label in LABELS.items()], "labels.jsonl")
    assert (
        evaluate.main([folder, "--truth", file([{"required": ["mill"]}]), "--labels", labels]) == 0
    )
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("keyword precision", "0.500", "purity", "0.750"))


@pytest.mark.parametrize(
    ("option", "rows", "message"),
    [
        ("--labels", [{"id": "1", "event": "flood"}], "--label-field"),
        ("--labels", [{"id": "x", "label": "flood"}], "--id-field"),
        ("--truth", [], "holds no topic"),
        ("--truth", [{"slot_start": at(0.1), "required": ["fire"]}], "--timeslot 60s"),
        ("--truth", [{"slot_start": at(50), "required": ["fire"]}], "no topics in any slot"),
        ("--encoding", [], "--truth FILE or --labels FILE"),
    ],
)
def test_a_mistake_gets_one_line(folder, file, capsys, option, rows, message):
    assert evaluate.main([folder, option, file(rows)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_event_f1_follows_merges_and_counts_unlabelled_posts(folder, file, scores):
    assign(folder, ("5", 1, None), ("6", 9, None), name="1")
    write_rows(folder, "merges", schemas.MERGES, [{"topic_id": 9, "merged_into": 1}], "1")
    found = scores(folder, "--labels", file([{"id": i, "label": x} for i, x in LABELS.items()]))
    # Both flood posts are in a topic of four, and one of the two fire posts is alone.
    assert found["labels"]["event_f1"] == pytest.approx((2 * 2 / (2 + 4) + 2 * 1 / (2 + 1)) / 2)
