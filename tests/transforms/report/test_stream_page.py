"""The page of a stream run, in browsers."""

import csv
import io
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest

from pipelines import report
from tests.transforms.report.runs import (
    HOSTILE,
    at,
    mappable_run,
    story,
    story_run,
    stream_run,
    topic_row,
    write_posts,
    write_rows,
)
from transforms.export.csv_file import write_csv
from transforms.output.schemas import ALERTS, WATCHES
from transforms.report import write_report

FIRE, FLOOD, QUAKE, SMOKE = (2**62 + n for n in range(4))


def page(folder, *options):
    assert report.main([str(folder), *options]) == 0
    return Path(folder, "report.html")


def town_run(folder, **manifest):
    """Twelve slots. A fire peaks in slot 2 and a flood in slot 9, among 22 small stories."""
    stories = [
        story(FIRE, "mill fires café", {0: 40, 1: 50, 2: 90, 3: 50, 4: 30, 7: 1}, key="en"),
        story(FLOOD, "river flooded", {s: 40 - 9 * abs(s - 9) for s in range(5, 12)}, key="en"),
        story(QUAKE, "RT @news: زلزال المدينة مدينة", {1: 30}, key="ar", authors=29),
        story(7, "fire rivers والبحر", {7: 20}, key="en"),
        story(8, "بحر البحر", {3: 2}, key="ar"),
        story(9, "بحر", {3: 2}, key="ar"),
        story(10, "مدينة", {3: 2}, key="ar"),
        *(story(20 + n, f"trifle{n}x", {n % 12: 3}, key="en") for n in range(18)),
    ]
    merges = [{"time": at(2), "topic_id": SMOKE, "merged_into": FIRE}]
    counts = {"read": 1000, "clustered": 900, "empty": 14, "stray": 86}
    return story_run(folder, stories, merges=merges, counts=counts, **manifest)


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return page(town_run(tmp_path_factory.mktemp("town")))


def topic_ids(tab, within="#story-rows"):
    return [int(topic) for topic in tab.each(f"{within} [data-topic]", "e.dataset.topic")]


def on_chart(tab, slot):
    (box, *_) = tab.boxes("#chart .grid")
    return box["x"] + (slot + 0.5) / 12 * box["width"], box["y"] - 2


def all_shown(tab):
    parts = "h1, #found, #chosen-time, #topic-id, #stories-note, #story-rows .name, .pin text"
    return tab.texts(parts), tab.each("#search, #key, #from, #to", "e.value")


def test_the_page_leads_with_the_stories_and_their_true_counts(tab, town):
    tab.open(town)
    assert tab.text("h1") == "674 posts, 18 May 2024, 13:00–15:00"
    assert topic_ids(tab)[:4] == [FIRE, FLOOD, QUAKE, 7]
    cells = tab.texts("#story-rows tr:first-child :is(.id, .told b, .headline, .date, .number)")
    told = ["mill fires café", "News of mill fires café"]
    assert cells == ["1", *told, "13:00", "13:20", "14:10", "261", "3"]
    assert tab.texts("#examples figcaption > *") == [
        *("ann", "18 May 2024, 13:00", f"id {2**63 - 9}", "posts.example")
    ]
    # At 14:10 it had a post but no rank.
    assert f'"\t{FIRE}",2024-05-18 14:10:00,1,\r\n' in tab.saved("#save-life")
    assert tab.texts("#history b")[3:] == [f"stage{slot}" for slot in range(5)]


def test_more_stories_and_other_orders_keep_numbers_and_pins(chromium, town):
    tab = chromium
    tab.open(town)
    numbers = (
        "#story-rows tr, .pin",
        "e.dataset.topic + ' ' + e.querySelector('.id, text').textContent",
    )
    first = tab.each(*numbers)
    assert len(first) == 20
    while tab.texts("#more"):
        tab.click("#more")
    assert len(topic_ids(tab)) == 25
    assert all(tab.each(*numbers).count(pair) == 2 for pair in first)
    tab.click("[data-sort=authors]")
    assert (topic_ids(tab)[0], tab.text("#story-rows .id")) == (QUAKE, "3")
    for order in (False, True):
        tab.click("[data-sort=peak]")
        peaks = tab.texts("#story-rows .peak")
        assert peaks == sorted(peaks, reverse=order)


def test_a_link_reload_back_and_forward_restore_the_view(tab, town):
    tab.open(town)
    views = [all_shown(tab)]
    for act in [
        lambda: tab.drag(on_chart(tab, 1), on_chart(tab, 9)),
        lambda: tab.set("#key", "en", "change"),
        lambda: tab.press("/", *"river"),
        lambda: tab.click("#story-7"),
        lambda: tab.click("#next"),
    ]:
        act()
        views.append(all_shown(tab))
    assert len(set(map(str, views))) == len(views)
    address = "from=2024-05-18T13:10&to=2024-05-18T14:30&q=river&slot=2024-05-18T14:20"
    assert {*tab.js("location.hash")[1:].split("&")} == {*address.split("&"), "key=en"}
    for view in reversed(views[:-1]):
        tab.travel(-1)
        assert all_shown(tab) == view
    tab.travel(3)
    assert all_shown(tab) == views[3]
    tab.reload()
    tab.wait_for("document.body.classList.contains('ready')")
    assert all_shown(tab) == views[3]
    tab.open(town, f"{address}&key=en")
    assert all_shown(tab) == views[-1]
    tab.open(town, "from=soon&to=1999-01-01&slot=x&topic=0&key=zz&sort=constructor&show=-4")
    assert all_shown(tab) == views[0]


def test_search_counts_posts_by_the_runs_terms(tab, town):
    tab.open(town)
    for query, note, found in [
        ("fire", "281 posts with “fire”", [FIRE, 7]),
        ('"FIRES!"', "281 posts with “FIRES”", [FIRE, 7]),
        ("cafe", "261 posts with “cafe”", [FIRE]),
        ("the #MillFire", "261 posts with “mill” · 281 posts with “fire”", [FIRE]),
        ("#millfire", "261 posts with “mill” · 281 posts with “fire”", [FIRE]),
        ("mills", "261 posts with “mill”, the nearest to “mills”", [FIRE]),
        ("بحر", "24 posts with “بحر”", [7, 8, 9]),
        ("الزِّلزال", "30 posts with “زلزال”, the nearest to “الزِّلزال”", [QUAKE]),
        (f"Topic {FLOOD}", f"Topic {FLOOD}", [FLOOD]),
        (str(SMOKE), f"Topic {SMOKE} is now part of topic {FIRE}.", [FIRE]),
        ("18 May 2024 14:35", "The stories of 18 May 2024, 14:30–14:40", [FLOOD, 29]),
        ("2024-05-18T14:35", "The stories of 18 May 2024, 14:30–14:40", [FLOOD, 29]),
        ("18/5/2024 2:35pm", "The stories of 18 May 2024, 14:30–14:40", [FLOOD, 29]),
    ]:
        tab.search(query)
        assert (tab.text("#found"), topic_ids(tab)) == (note, found)
    tab.search("rivers")
    assert tab.text("#chosen-time") == "18 May 2024, 14:10–14:20 56 posts, 42 with “rivers”"


def test_a_search_opens_a_story_that_has_posts_in_its_tallest_bar(chromium, tmp_path):
    stories = [story(1, "mast", dict.fromkeys(range(4), 20)), story(2, "mast fire", {6: 30})]
    chromium.open(page(story_run(tmp_path, stories)), "q=mast")
    assert topic_ids(chromium) == [1, 2]
    assert chromium.texts("#topic-id, #life-note") == ["Topic 2", "14:00: 30 posts"]


def test_a_miss_says_what_was_searched_and_moves_nothing(chromium, town):
    tab = chromium
    tab.open(town, f"slot=2024-05-18T14:00&topic={FLOOD}&key=en")
    before = tab.js("document.querySelector('main').innerHTML")
    for query, note in [
        ("firewood", "No post has “firewood”."),
        ("fire zebra", "No post has “zebra”."),
        ("زلزال", "No post in this view has “زلزال”."),
        ("topic 777", "No story on this page is topic 777."),
        ("3 June", "No posts at “3 June”."),
        ("the (*\\", "“the (*\\” has no word that is counted"),
    ]:
        for length in (0, 4, 7, len(query)):  # on the way it may be a hit
            tab.search(query[:length])
        assert tab.text("#found").startswith(note)
        assert tab.js("document.querySelector('main').innerHTML") == before


def test_a_drag_may_end_outside_the_plot_or_on_a_pin(tab, town):
    tab.open(town)
    x, y = on_chart(tab, 6)
    tab.drag(on_chart(tab, 3), (x, y - 20), (x, 5))
    assert tab.text("h1").endswith("13:30–14:10")
    tab.click("#zoom-all")
    pin = f".pin[data-topic='{FLOOD}']"
    tab.drag(on_chart(tab, 3), tab.middle(pin))
    assert tab.text("h1").endswith("13:30–14:40")
    assert topic_ids(tab)[:2] == [FLOOD, FIRE]
    assert tab.text("#story-rows .posts") == "110 of 163"
    tab.click(f".pin[data-topic='{FIRE}']")
    assert (tab.text("#topic-id"), tab.text("#slot-title")) == (
        f"Topic {FIRE}",
        "Top topics, 13:30",
    )


def test_the_keyboard_reaches_any_range_slot_and_topic(tab, town):
    tab.open(town)
    tab.js("document.getElementById('search').focus()")
    tab.press("Tab", "Home", "ArrowRight", "[", *["ArrowRight"] * 6, "]")
    assert tab.text("h1").endswith("13:10–14:20")
    tab.js("document.getElementById('from').focus()")
    tab.press("ArrowDown")
    assert tab.text("h1").endswith("13:20–14:20")
    tab.js("document.getElementById('ranked-7').focus()")
    tab.press(" ")
    assert (tab.text("#topic-id"), tab.js("document.activeElement.id")) == ("Topic 7", "ranked-7")


def test_a_phone_shows_five_stories_and_a_tap_its_date(chromium, town):
    tab = chromium
    tab.open(town, width=390)
    assert tab.boxes("#story-rows tr")[4]["bottom"] < 780
    tab.page.touchscreen.tap(*on_chart(tab, 9))
    assert tab.text("#chosen-time") == "18 May 2024, 14:30–14:40 53 posts"
    assert tab.boxes("#chosen-time")[0]["top"] - tab.boxes("#chart")[0]["bottom"] < 20
    tab.set("#to", "14:00", "change")
    assert tab.text("h1").endswith("13:00–14:10")
    assert not any(tab.each("#history .keywords", "e.scrollWidth > e.clientWidth"))


def test_every_part_follows_the_key(chromium, town):
    tab = chromium
    tab.open(town)
    assert tab.text("#left-out") == "100 left out"
    tab.set("#key", "ar", "change")
    assert (tab.text("h1")[:8], tab.text("#left-out")) == ("56 posts", "2 left out")
    assert (topic_ids(tab), topic_ids(tab, "#slot")) == ([QUAKE, 8, 9, 10], [QUAKE])
    assert tab.texts("[data-outcome]") == ["58", "56", "2", "86"]
    assert tab.texts(".of-all-keys [data-outcome]") == ["86"]
    assert tab.each("#examples blockquote", "e.dir") == ["rtl"]
    tab.search("بحر")
    assert tab.text("#found") == "4 posts with “بحر”"


@pytest.mark.parametrize("width", [390, 1280])
def test_each_date_stands_under_its_own_bar_and_clear_of_others(chromium, tmp_path, width):
    tab, slots = chromium, {-90_000: 9, -89_999: 30, -40_000: 50, 0: 20, 1: 5, 2: 8, 70_000: 70}
    path = page(story_run(tmp_path, [story(1, "flood", slots)]))
    for address in ("", "from=2024-05-18T13:00&to=2024-05-18T13:20"):
        tab.open(path, address, width)
        boxes, times = tab.boxes("#chart .tick"), tab.each("#chart .tick", "+e.dataset.time")
        assert len(boxes) > 2
        assert all(left["right"] < right["left"] for left, right in pairwise(boxes))
        for box, time in zip(boxes, times, strict=True):
            tab.drag((box["x"] + box["width"] / 2, box["y"] - 5))
            (bar,) = tab.boxes("#chart .chosen")
            assert abs(bar["x"] + bar["width"] / 2 - box["x"] - box["width"] / 2) < 1
            assert tab.js("Date.parse(location.hash.match(/slot=([^&]*)/)[1] + 'Z')") == time


def test_the_map_has_the_pages_colours_clicks_and_key(chromium, tmp_path):
    tab = chromium
    tab.open(page(mappable_run(tmp_path), "--map"))
    colours = "e.dataset.topic + e.style.getPropertyValue('--colour')"
    assert set(tab.each("#map circle", colours)) == set(tab.each("#story-rows tr", colours))
    tab.click("#map circle:last-of-type")
    chosen = tab.text("#map-post .hint").split(":")[0]
    assert tab.text("#topic-id") == chosen
    tab.click("#mapped-2")
    assert tab.text("#topic-id") == "Topic 2"
    tab.set("#key", "en", "change")
    assert topic_ids(tab, "#map") == [1] * 25
    assert "Topic" not in tab.text("#map-post")


def test_under_retain_the_page_and_the_map_say_that_old_posts_are_gone(chromium, tmp_path, capsys):
    stories = [story(1, "mill fire", {0: 90}), story(2, "river flood", {9: 3})]
    write_posts(tmp_path, [(9, 2, "river flood", None)] * 3)
    folder = story_run(tmp_path, stories, settings={"retain": 1200})
    chromium.open(page(folder), "q=fire")
    assert chromium.text("#found") == "90 posts with “fire”"
    assert "unless --retain has removed them" in chromium.text("#examples .hint")
    assert report.main([folder, "--map"]) == 2
    assert "14:30 (it has 3). --retain removes old posts." in capsys.readouterr().err


def test_alerts_and_watches_are_marked(chromium, tmp_path):
    alert = {"id": "a", "time": at(9), "label": "river", "headline": "It is up", "size": 12}
    alerts = [{**alert, "topic_id": SMOKE}, {**alert, "time": at(40), "watch": "water"}]
    alerts.append({**alert, "time": at(5), "topic_id": 37})  # of a story that is not listed
    write_rows(tmp_path, "alerts", ALERTS, alerts)
    watched = {"watch": "water", "slot_start": at(9), "posts": 21, "key": "en"}
    write_rows(tmp_path, "watches", WATCHES, [watched, watched])
    tab = chromium
    tab.open(page(town_run(tmp_path, settings={"watch": {"water": ["rivers", "sea wall"]}})))
    assert tab.texts("#story-rows tr:nth-child(-n+2) .badge") == [
        "Alert",
        "en",
        "Watch: water",
        "en",
    ]
    assert tab.texts("#alert-list .when") == [
        f"18 May 2024, {t}" for t in ("19:40", "14:30", "13:50")
    ]
    assert (len(tab.boxes(".alerted")), tab.text("#watch-0")) == (2, "water42 posts1 alert")
    tab.click("#watch-0")
    assert topic_ids(tab) == [FLOOD, 7]
    assert tab.text("#chosen-time").endswith("14:30–14:40 53 posts, 42 with water")
    assert (len(tab.boxes(".alerted")), tab.texts("#alert-list .when")) == (
        1,
        ["18 May 2024, 19:40"],
    )
    tab.open(Path(tmp_path, "report.html"), width=390)
    assert tab.boxes("#story-rows tr")[4]["bottom"] < 844


def test_a_running_page_refreshes_and_keeps_its_view(chromium, tmp_path):
    health = {"posts_per_second": 41.26, "lag_seconds": 3.0, "last_post": at(12).isoformat()}
    health |= {"late_share": 0.012, "reconnects": 1, "updated": at(13).isoformat()}
    tab = chromium.in_new_tab()
    tab.page.clock.install(time=at(13) + timedelta(minutes=4))
    path = page(town_run(tmp_path, status="running", health=health))
    tab.open(path, "q=flood&from=2024-05-18T13:30")
    assert tab.texts("#health span") == [
        *("41.3 posts a second", "3 seconds behind", "last post 18 May 2024, 15:00"),
        *("1.2% late", "1 reconnect", "updated 4 minutes ago"),
    ]
    tab.js("scrollTo(0, 150)")
    page(story_run(tmp_path, [story(5, "flood", {12: 500})], part="1", status="running"))
    with tab.page.expect_event("load"):
        tab.page.clock.fast_forward(31_000)
    tab.wait_for("document.body.classList.contains('ready')")
    assert (tab.text("#found"), tab.js("scrollY")) == ("663 posts with “flood”", 150)
    assert tab.text("h1").endswith("13:30–15:10")
    tab.page.close()


def test_a_run_of_format_1_gets_stories_and_true_counts(chromium, tmp_path):
    write_posts(tmp_path, [(s, 1 + s % 2, "Mill fire fires", None) for s in (0, 0, 1, 1, 1, 2)])
    topics = [topic_row(1, 2, "mill fire", size=3, slot_posts=3)]
    folder = stream_run(tmp_path, topics, [{"time": at(1), "topic_id": 2, "merged_into": 1}])
    write_report(folder)
    chromium.open(Path(folder, "report.html"))
    assert "only top topics are counted" in chromium.text("#chart-notes")
    chromium.open(page(folder), "q=fire")
    assert not chromium.text("#chart-notes")
    assert chromium.text("#found") == "6 posts with “fire”"
    cells = chromium.texts("#story-rows :is(.told b, .date, .number)")
    assert cells == ["mill, fire", "13:00", "13:10", "13:20", "6"]


def test_hostile_text_stays_text_in_the_page_and_its_csv(tab, tmp_path):
    texts = [*HOSTILE[:2], "w" * 150, '=1+1,"a"', " @SUM(1)", "2-1", "007", "زلزال é"]
    source = {"id": HOSTILE[0], "author": HOSTILE[1], "link": "javascript:window.hacked=1"}
    stories = [
        story(n, text, {0: 20 - n}, key=text, example_sources=[source])
        for n, text in enumerate(texts)
    ]
    about = {"warnings": HOSTILE, "settings": {"text_field": HOSTILE[0]}}
    tab.open(page(story_run(tmp_path, stories, **about)), width=360)
    assert tab.texts("#story-rows .told b") == [text.strip() for text in texts]
    assert tab.js("document.documentElement.scrollWidth") <= 360

    saved = tab.saved("#save-stories")
    write_csv(str(tmp_path / "same.csv"), [pa.table({"label": texts})], ())
    files = saved, (tmp_path / "same.csv").read_text("utf-8")
    assert [text[0] for text in files] == ["\ufeff"] * 2
    ours, exported = ([r["label"] for r in csv.DictReader(io.StringIO(f[1:]))] for f in files)
    assert ours == exported
    tab.search("<img src=x onerror=hacked=1>")
    assert tab.js("[window.hacked, document.querySelector('img, #examples a')]") == [None, None]
