"""The pages in headless Chromium. Any console message or network request fails a test."""

import shutil
from pathlib import Path

import pytest

from pipelines import report
from tests.transforms.report.runs import (
    HOSTILE,
    at,
    document_run,
    mappable_run,
    stream_run,
    topic_row,
    write_rows,
)
from transforms.output import schemas

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

FIRE, FLOOD, SMOKE = 2**62 + 1, 2**62 + 2, 2**62 + 3
ARABIC = "RT @news: أَخبار الزلزال في المدينة"


@pytest.fixture(scope="module")
def tab():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def visit(tab):
    faults = []
    listeners = {
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(error.stack),
        "request": lambda request: request.is_navigation_request() or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_report(folder, *options, width=1280):
        assert report.main([folder, *options]) == 0
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(Path(folder, "report.html").as_uri())
        return tab

    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


@pytest.fixture
def town(tmp_path):
    """A fire peaks in slot 2 and takes in a topic on its smoke. A flood peaks in slot 9."""
    rows = [topic_row(s, FIRE, f"mill fire stage{s}", size=60 - 9 * abs(s - 2)) for s in range(6)]
    rows += [topic_row(s, FLOOD, "river flood", size=40 - 9 * abs(s - 9)) for s in range(6, 12)]
    rows.append(topic_row(1, SMOKE, "smoke café", rank=2, trend="new", examples=[ARABIC]))
    return stream_run(tmp_path, rows, [{"time": at(2), "topic_id": SMOKE, "merged_into": FIRE}])


def topic_ids(page, within):
    rows = page.locator(f"{within} [data-topic]:visible")
    return [int(topic) for topic in rows.evaluate_all("rows => rows.map(r => r.dataset.topic)")]


def slot(page):
    return page.inner_text("#slot-title").removeprefix("18 May 2024, ")


def on_chart(page, share):
    box = page.locator("#chart .u-over").last.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] - 4


def test_the_first_screen_says_what_happened(visit, town):
    page = visit(town)
    assert page.inner_text("h1") == "1,200 posts, 18 May 2024, 13:00–15:00"
    assert topic_ids(page, "#stories") == [SMOKE, FIRE, FLOOD]
    assert page.locator("#pins .pin").all_inner_texts() == ["1", "2", "3"]
    assert slot(page) == "13:20–13:30"
    assert f"Topic {FIRE} " in page.inner_text("#topic-facts")


def test_clicks_lead_from_a_slot_to_a_topic_and_along_its_merge(visit, town):
    page = visit(town)
    page.mouse.click(*on_chart(page, 1.5 / 12))
    assert (slot(page), topic_ids(page, "#slot")) == ("13:10–13:20", [FIRE, SMOKE])
    page.click("#slot .row >> nth=1")
    assert page.inner_text(".merges") == f"Merged into topic {FIRE}, 13:20."
    assert page.get_attribute("#topic blockquote", "dir") == "rtl"
    page.click(".merges button")
    assert page.inner_text(".merges") == f"Took in topic {SMOKE}."
    assert page.locator(".history b").all_inner_texts()[2:] == [f"stage{n}" for n in range(6)]
    page.click("#pins .pin >> nth=2")
    assert slot(page) == "14:30–14:40"


def test_a_drag_zooms_and_the_stories_follow(visit, town):
    page = visit(town)
    page.mouse.move(*on_chart(page, 6.5 / 12))
    page.mouse.down()
    page.mouse.move(*on_chart(page, 10.5 / 12), steps=3)
    page.mouse.up()
    assert page.inner_text("h1") == "500 posts, 18 May 2024, 14:00–14:50"
    assert (topic_ids(page, "#stories"), slot(page)) == ([FLOOD], "14:30–14:40")
    page.click("#zoom-all")
    assert len(topic_ids(page, "#stories")) == 3


def test_the_keyboard_reaches_slots_topics_and_search(visit, town):
    page = visit(town)
    while page.evaluate("document.activeElement.id") != "chart":
        page.keyboard.press("Tab")
    for key, start in [
        ("End", "14:50"),
        ("+", "14:50"),
        ("Home", "13:00"),
        ("ArrowRight", "13:10"),
    ]:
        page.keyboard.press(key)
        assert slot(page).startswith(start)
    page.focus("#slot .row >> nth=1")
    page.keyboard.press("Enter")
    assert str(SMOKE) in page.inner_text("#topic-facts")
    assert page.evaluate("document.activeElement.dataset.topic") == str(SMOKE)
    page.keyboard.type("/mill")
    assert page.input_value("#search") == "mill"


def test_search_finds_keywords_examples_and_ids(visit, town):
    page = visit(town)
    for query, found in [
        ("#FLOOD riv", [FLOOD]),
        ("cafe", [SMOKE]),
        ("اخبار", [SMOKE]),
        (str(FIRE), [FIRE]),
        ("ill", []),
        ("(*\\", []),
        ("", [SMOKE, FIRE, FLOOD]),
    ]:
        page.fill("#search", query)
        assert topic_ids(page, "#stories") == found


def test_trifles_and_repeats_stay_out_of_the_stories(visit, tmp_path):
    stories = [("fire", 900), ("flood", 50), ("whale", 40), ("cat", 3), ("flood", 45)]
    rows = [topic_row(n, n, word, size=size) for n, (word, size) in enumerate(stories)]
    page = visit(stream_run(tmp_path, rows))
    assert topic_ids(page, "#stories") == [0, 1, 2]
    page.click("#more")
    assert topic_ids(page, "#stories") == [0, 1, 2, 3]


def test_a_key_narrows_the_page(visit, tmp_path):
    rows = [topic_row(0, 1, "flood", key="en"), topic_row(0, 2, "سيول", key="ar", slot_posts=7)]
    page = visit(stream_run(tmp_path, rows))
    assert topic_ids(page, "#slot") == [1, 2]
    page.select_option("#key", "ar (7)")
    assert topic_ids(page, "#slot") == [2]
    assert page.inner_text("h1").startswith("7 posts")


def test_a_long_silence_takes_one_column(visit, tmp_path):
    rows = [topic_row(-2_000_000, 1, "early"), topic_row(0, 2, "flood", size=50)]
    page = visit(stream_run(tmp_path, rows))
    assert page.locator("#chart .u-under").last.locator(".gap").count() == 1
    page.mouse.click(*on_chart(page, 0.3))
    assert topic_ids(page, "#slot") == [1]


def test_the_map_shows_the_post_under_the_pointer(visit, tmp_path):
    page = visit(mappable_run(tmp_path), "--map")
    assert page.locator("#map circle").count() == 40
    page.hover("#map circle >> nth=39")
    assert any(
        words in page.inner_text("#map blockquote") for words in ("mill fire", "river flood")
    )


def test_search_filters_the_clusters_of_documents(visit, tmp_path):
    topics = [
        {"topic_id": 0, "keywords": ["goal"], "size": 3, "examples": ["We won."], "label": "cup"},
        {"topic_id": 1, "keywords": ["زلزال"], "size": 2, "examples": [ARABIC], "label": "زلزال"},
    ]
    page = visit(document_run(tmp_path, "mfw", topics))
    assert page.get_attribute("#topic-1 blockquote", "dir") == "rtl"
    page.fill("#search", "won")
    assert topic_ids(page, "main") == [0, 0]
    assert page.locator("mark").all_inner_texts() == ["won."]


def test_search_opens_the_subtopics_that_match_and_their_text_stays_text(visit, tmp_path):
    topic = {"topic_id": 0, "keywords": ["goal"], "size": 3, "examples": [], "label": "cup"}
    parts = [
        topic
        | {"subtopic_id": number, "label": label, "steadiness": 0.5, "examples": HOSTILE}
        | {"wordsets": [{"words": [word, *HOSTILE], "support": 2}]}
        for number, (label, word) in enumerate([(HOSTILE[0], "referee"), ("w" * 500, "transfer")])
    ]
    write_rows(tmp_path, "subtopics", schemas.SUBTOPICS, parts)
    page = visit(document_run(tmp_path, "mfw", [topic]), width=360)
    assert page.locator("summary [dir]").first.inner_text() == HOSTILE[0]
    page.fill("#search", "transfer")
    assert page.locator("details[open]").get_attribute("id") == "subtopic-1"
    assert page.evaluate("window.hacked") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("pipeline", ["stream", "lda"])
def test_hostile_text_stays_text_and_within_a_phones_width(visit, tmp_path, pipeline):
    words = [*HOSTILE, "w" * 500]
    about = {"warnings": HOSTILE, "settings": {"text_field": HOSTILE[0]}}
    if pipeline == "stream":
        rows = [topic_row(0, n, words, examples=HOSTILE, key=key) for n, key in enumerate(words)]
        folder = stream_run(tmp_path, rows, **about)
    else:
        topic = {"topic_id": 0, "keywords": words, "size": 1, "examples": HOSTILE}
        itemset = {"topic_id": 0, "rank": 1, "words": words, "support": 1}
        folder = document_run(tmp_path, "lda", [{**topic, "label": words[0]}], [itemset], **about)
    page = visit(folder, width=360)
    page.fill("#search", "<script>")
    assert page.locator("blockquote").all_inner_texts()[:2] == HOSTILE[:2]
    assert page.locator("img, blockquote b").count() == 0
    assert page.evaluate("window.hacked") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
