import re

from tests.transforms.report.runs import (
    data_in,
    document_run,
    page_of,
    stream_run,
    topic_row,
    write_rows,
)
from transforms.output.schemas import REJECTED
from transforms.report import rendering, write_report


def words_of(folder):
    write_report(folder)
    body = page_of(folder).split("<body>")[1].split("</footer>")[0]
    return " ".join(re.sub("<.*?>", " ", body).split())


def test_the_page_says_what_was_left_out_and_why(tmp_path):
    counts = {"read": 1010, "clustered": 1000, "empty": 3, "late": 0, "rejected": 2, "skipped": 5}
    folder = stream_run(
        tmp_path, [], counts=counts, skipped={"delete notice": 5}, warnings=["Ids repeat."]
    )
    write_rows(folder, "rejected", REJECTED, [{"reason": "not JSON"}] * 2)
    words = words_of(folder)
    for part in ("10 left out , 1 warning", "3 empty No usable", "2 × not JSON", "5 × delete"):
        assert part in words
    assert "Ids repeat." in words
    assert " late " not in words


def test_settings_are_in_plain_words_and_local_folders_are_not_shown(tmp_path):
    settings = {"timeslot": 5400.0, "window": 7198.0, "self_tuned": ["window"], "seed": 0}
    settings |= {"model": "/private/m", "with_terms": False, "min_weight": 0.05}
    shown = words_of(stream_run(tmp_path, [], settings=settings)).split("Settings ")[1]
    assert shown.split(" Made by")[0] == (
        "Length of a slot 1.5 hours Top topics in a slot 10 A post stays in its agent for 2 hours "
        "(from the data) Saved model m Language found for each text"
    )
    assert "private" not in page_of(tmp_path)


def test_assignments_are_never_read(tmp_path):
    folder = stream_run(tmp_path, [topic_row(0, 1, "flood")])
    (tmp_path / "assignments").mkdir()
    (tmp_path / "assignments" / "part-0.parquet").write_text("not Parquet")
    write_report(folder)
    assert data_in(page_of(folder))["entries"]["keywords"] == [["flood"]]


def test_detail_gives_way_until_the_page_fits(tmp_path, monkeypatch):
    monkeypatch.setattr(rendering, "MAX_BYTES", 400_000)
    rows = [topic_row(n, n, ["<" * 999] * 50, examples=["<" * 9999] * 9) for n in range(200)]
    write_report(stream_run(tmp_path, rows))
    assert (tmp_path / "report.html").stat().st_size <= 400_000
    found = data_in(page_of(tmp_path))
    assert len(found["posts"]) == 200
    assert found["entries"]["story"]
    assert not found["isComplete"]


def test_examples_are_one_readable_line(tmp_path):
    examples = ["food &amp; water\n&amp;lt;", "sandbag " * 99, None]
    write_report(stream_run(tmp_path, [topic_row(0, 1, "a", examples=examples, score=None)]))
    shown = data_in(page_of(tmp_path))["entries"]["examples"]["text"]
    assert shown == ["food & water &lt;", " ".join(["sandbag"] * 52) + "…", ""]


def lda_words(folder, metrics=(), **settings):
    topics = [
        {"topic_id": 4, "keywords": [], "size": 0, "examples": [], "label": None},
        {"topic_id": 9, "keywords": ["goal"], "size": 24, "examples": ["We won."], "label": "cup"},
    ]
    itemsets = [{"topic_id": 9, "rank": 1, "words": ["cup", "final"], "support": 73}]
    about = {"settings": {"topics": 16, "training_documents": 500, **settings}}
    about |= {"metrics": dict(metrics), "counts": {"read": 25, "clustered": 24, "stray": 1}}
    return words_of(document_run(folder, "lda", topics, itemsets, **about))


def test_an_itemsets_figure_says_what_it_counts(tmp_path):
    words = lda_words(tmp_path)
    assert "Itemsets share of all training documents cup + final 14.6% Examples We won." in words
    assert words.index("topic 9") < words.index("topic 4")
    assert "1 stray Has no word that the model can place it by" in words
    assert "share of the model&#39;s corpus cup + final 14.6%" in lda_words(tmp_path, model="m")


def test_quality_has_a_verdict_or_says_that_there_is_too_little(tmp_path):
    metrics = {"perplexity": 1234.5, "words": {"entropy": 3.5, "coverage": 0.6, "npmi": 1.0}}
    words = lda_words(tmp_path, metrics, held_out_documents=200)
    for part in ("1.00 for words: good", "11.3 for words: weak", "60% for words: fair", "1,234"):
        assert part in words
    words = lda_words(tmp_path, metrics, held_out_documents=1)
    assert words.count("Too little to judge") == 4
    assert "for words" not in words
