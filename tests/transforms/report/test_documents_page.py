"""The page of an lda or mfw run, in browsers."""

from pathlib import Path

from tests.transforms.report.runs import HOSTILE, document_run
from transforms.report import write_report

ARABIC = "RT @news: أَخبار الزلزال في المدينة"


def page(folder):
    write_report(folder)
    return Path(folder, "report.html")


def test_search_filters_the_clusters_of_documents(chromium, tmp_path):
    topics = [
        {"topic_id": 0, "keywords": ["goal"], "size": 3, "examples": ["We won."], "label": "cup"},
        {"topic_id": 1, "keywords": ["زلزال"], "size": 2, "examples": [ARABIC], "label": "زلزال"},
    ]
    chromium.open(page(document_run(tmp_path, "mfw", topics)))
    assert chromium.each("#topic-1 blockquote", "e.dir") == ["rtl"]
    chromium.search("won")
    assert chromium.each("main [data-topic]", "e.dataset.topic") == ["0", "0"]
    assert chromium.texts("mark") == ["won."]


def test_hostile_text_stays_text_and_within_a_phones_width(chromium, tmp_path):
    words = [*HOSTILE, "w" * 500]
    about = {"warnings": HOSTILE, "settings": {"text_field": HOSTILE[0]}}
    topic = {"topic_id": 0, "keywords": words, "size": 1, "examples": HOSTILE, "label": words[0]}
    itemset = {"topic_id": 0, "rank": 1, "words": words, "support": 1}
    chromium.open(page(document_run(tmp_path, "lda", [topic], [itemset], **about)), width=360)
    chromium.search("<script>")
    assert chromium.texts("blockquote")[:2] == HOSTILE[:2]
    assert chromium.js("[window.hacked, document.querySelector('img, blockquote b')]") == [None] * 2
    assert chromium.js("document.documentElement.scrollWidth") <= 360
