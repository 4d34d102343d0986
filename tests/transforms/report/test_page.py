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


def test_settings_are_shown_and_local_folders_are_not(tmp_path):
    settings = {"timeslot": 5400.0, "window": 7198.0, "model": "/private/m", "text": {"stem": True}}
    words = words_of(stream_run(tmp_path, [], settings=settings))
    assert all(s in words for s in ("timeslot 1.5h", "window 2.00h", "model m", "stem yes"))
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


def test_an_lda_page_sets_words_beside_itemsets(tmp_path):
    topics = [
        {"topic_id": 4, "keywords": [], "size": 0, "examples": [], "label": None},
        {"topic_id": 9, "keywords": ["goal"], "size": 30, "examples": ["We won."], "label": "cup"},
    ]
    itemsets = [{"topic_id": 9, "rank": 1, "words": ["cup", "final"], "support": 12}]
    metrics = {"perplexity": 1234.5, "words": {"entropy": 2.5}, "itemsets": None}
    words = words_of(document_run(tmp_path, "lda", topics, itemsets, metrics=metrics))
    assert (
        "topic 9 · 30 documents Words goal Itemsets documents cup + final 12 Examples We" in words
    )
    assert words.index("topic 9") < words.index("topic 4")
    assert "2.50 words – itemsets" in words
    assert "1,234" in words
