"""The page of an lda or mfw run, in browsers."""

import csv
import re
from operator import mul
from pathlib import Path

import pytest

import topictide
from tests.transforms.report.runs import HOSTILE, document_run
from transforms.report import write_report

ARABIC = "RT @news: أَخبار الزلزال في المدينة"


def page(folder):
    write_report(folder)
    return Path(folder, "report.html")


@pytest.fixture(scope="module")
def news(tmp_path_factory):
    source = {"id": "a-1", "author": "ann", "link": "https://news.example/1"}
    report = "Rovers win\n" + "They trained hard. " * 200 + "The end."
    topics = [
        {"keywords": ["goal"], "examples": [report], "example_sources": [source], "label": "cup"},
        {"keywords": ["زلزال"], "examples": [ARABIC], "label": "زلزال"},
        *[{"keywords": ["other"], "examples": ["More."] * 3, "label": "=other"}] * 12,
    ]
    topics = [{"topic_id": n, "size": 30 - n, **topic} for n, topic in enumerate(topics)]
    itemsets = [{"topic_id": 0, "rank": 1, "words": ["cup", "final"], "support": 12}]
    return page(document_run(tmp_path_factory.mktemp("news"), "mfw", topics, itemsets))


def cards(tab):
    return tab.each("article", "+e.dataset.topic")


def test_search_filters_the_cards_and_a_miss_hides_none(chromium, news):
    chromium.open(news)
    assert chromium.each("#topic-1 blockquote p", "e.dir") == ["rtl"]
    for query, found in [('"Goals!"', [0]), ("الأخبار", [1]), ("Topic 12", [12]), ("train", [0])]:
        chromium.search(query)
        assert cards(chromium) == found
    assert set(chromium.texts("mark")) == {"trained"}
    chromium.search("rain")
    assert len(cards(chromium)) == 14
    assert chromium.text("#found") == "No label, word or example has “rain”."


def test_an_example_has_its_title_its_source_and_a_way_to_read_on(chromium, news):
    chromium.open(news)
    parts = chromium.texts("#topic-0 :is(blockquote b, figcaption > *)")
    assert parts == ["Rovers win", "id a-1", "ann", "Source", "Read on"]
    is_cut = "#topic-0 blockquote p", "e.scrollHeight > e.clientHeight"
    assert chromium.each(*is_cut) == [True]
    chromium.click("#topic-0 button")
    assert chromium.each(*is_cut) == [False]
    assert chromium.text(is_cut[0]).endswith("The end.")


def test_links_to_a_card_and_back_keep_the_search(chromium, news):
    tab = chromium
    tab.open(news)
    tab.search("other")
    tab.click(".contents [data-topic='5'] a")
    assert tab.js("location.hash") == "#q=other&topic=5"
    tab.click("#topic-5 .back")
    assert 0 <= tab.boxes("#contents")[0]["top"] + 1 < 100
    tab.travel(-3)
    assert (tab.each("#search", "e.value"), len(cards(tab))) == ([""], 14)
    tab.open(news, "q=other&topic=5")
    assert (len(cards(tab)), round(tab.boxes("#topic-5")[0]["top"])) == (12, 14)
    assert '\r\n2,"\'=other",28,"other",""\r\n' in tab.saved("#save-topics")


@pytest.mark.parametrize("by", ["day:year", "desk"])
def test_shares_can_be_saved_and_read_on_a_phone(chromium, tmp_path, by):
    groups = {"day": ["2020-01-01"] * 4 + ["2021-01-01"], "desk": ["2020"] * 4 + ["2021"]}
    documents = {"text": ["river flood"] * 3 + ["cup final"] * 2, **groups}
    topictide.mfw(documents, topics=2, by=by, output=tmp_path / "run")
    chromium.open(tmp_path / "run" / "report.html", width=390)
    assert chromium.boxes(".shares .panel-head .hint")[0]["width"] > 300
    rows = list(csv.reader(chromium.saved(".shares .save").splitlines()))
    shares = [[float(cell) for cell in row[1:]] for row in rows]
    assert shares == [[2020, 2021], [0.75, 0], [0.25, 1]]


def test_printing_keeps_the_bars_and_whole_cards(chromium, news):
    tab = chromium.in_new_tab()
    tab.open(news)
    tab.page.emulate_media(media="print")
    assert set(tab.each(".meter", "getComputedStyle(e, '::before').printColorAdjust")) == {"exact"}
    assert set(tab.each("article", "getComputedStyle(e).breakInside")) == {"avoid"}
    assert tab.each("main", "getComputedStyle(e).display") == ["block"]  # a grid's cards split
    tab.page.close()


def test_white_numbers_stand_out_on_every_colour(news):
    colours = re.findall(r"--(?:topic-\d+|plain): #(\w{6})", news.read_text("utf-8"))
    assert len(colours) == 15
    for colour in colours:
        channels = (((value / 255 + 0.055) / 1.055) ** 2.4 for value in bytes.fromhex(colour))
        luminance = sum(map(mul, channels, (0.2126, 0.7152, 0.0722)))
        assert 1.05 / (luminance + 0.05) >= 4.5, colour


def test_hostile_text_stays_text_and_within_a_phones_width(chromium, tmp_path):
    words = [*HOSTILE, "w" * 500]
    about = {"warnings": HOSTILE, "settings": {"text_field": HOSTILE[0]}}
    topic = {"topic_id": 0, "keywords": words, "size": 1, "examples": HOSTILE, "label": words[0]}
    itemset = {"topic_id": 0, "rank": 1, "words": words, "support": 1}
    chromium.open(page(document_run(tmp_path, "lda", [topic], [itemset], **about)), width=360)
    chromium.search("<script>")
    assert chromium.texts("blockquote p")[:2] == HOSTILE[:2]
    assert chromium.js("[window.hacked, document.querySelector('img, blockquote b')]") == [None] * 2
    assert chromium.js("document.documentElement.scrollWidth") <= 360
