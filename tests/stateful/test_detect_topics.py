import json
import random
from operator import itemgetter

import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner
from apache_beam.testing import test_stream
from apache_beam.transforms.window import FixedWindows, TimestampedValue

from stateful import dofn
from stateful import messages as gathering
from stateful.detect_topics import DetectTopics
from stateful.timing import waiting
from tests.runners.helper import (
    START,
    Collected,
    check_posts_by_minute,
    date,
    local_run,
    post,
    posts,
    stamped,
    streaming_pipeline,
)

CASES = {
    "defaults": ({"timeslot": 60}, "--timeslot 1m"),
    "preset": ({"preset": "paper-facup"}, "--preset paper-facup"),
    "keys": (
        {"timeslot": 120, "comm_int": 45, "key_field": "lang", "with_terms": True},
        "--timeslot 2m --comm-int 45s --key-field lang --with-terms",
    ),
    "windows": (
        {"timeslot": 60, "key_field": "lang", "reset_every": 180},
        "--timeslot 1m --key-field lang --reset-every 3m",
    ),
}


def bounded(folder, elements, **options):
    with beam.Pipeline(FnApiRunner()) as pipeline:
        source = pipeline | beam.Create(elements) | beam.Map(lambda pair: TimestampedValue(*pair))
        return Collected(source | DetectTopics(**options), folder)


def with_times(rows):
    return [(row, row["created_at"]) for row in rows]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_bounded_input_gives_the_commands_output(case, shuffled, tmp_path, monkeypatch):
    monkeypatch.setattr(gathering, "BATCH_POSTS", 25)
    monkeypatch.setattr(waiting, "STEP_POSTS", 40)
    monkeypatch.setattr(dofn, "PART_BYTES", 4_000)
    options, flags = CASES[case]
    rows = posts()
    rows += [rows[7], post("future", 80 * 365 * 86_400), post("zero", 86_400 - START)]
    if shuffled:
        random.Random(1).shuffle(rows)
    expected = local_run(tmp_path, rows, *flags.split())
    found = bounded(tmp_path, with_times(rows), **options)
    assert {name: found[name] for name in expected} == expected
    reasons = {row["reason"] for row in found["assignments"]}
    assert reasons == {None, "empty", "duplicate", "stray"}


@pytest.mark.parametrize("case", CASES)
def test_an_unbounded_input_out_of_order_gives_the_commands_output(case, tmp_path):
    options, flags = CASES[case]
    rows, rng = posts(), random.Random(2)
    arriving = sorted(rows, key=lambda row: row["created_at"] + rng.uniform(0, 100))
    source = test_stream.TestStream()
    for start in range(0, len(arriving), 30):
        source.advance_watermark_to(min(row["created_at"] for row in arriving[start:]))
        source.add_elements([stamped(row) for row in arriving[start : start + 30]])
    with streaming_pipeline() as pipeline:
        stream = pipeline | source.advance_watermark_to_infinity()
        found = Collected(stream | DetectTopics(**options), tmp_path)
    # An endless stream runs its last slot out, as a file does when a later post follows.
    expected = local_run(tmp_path, [*rows, post("end", 86_400, "", "fr")], *flags.split())
    expected["assignments"] = [row for row in expected["assignments"] if row["id"] != "end"]
    last = max(row["slot_start"] for row in expected["slots"])
    expected["slots"] = [row for row in expected["slots"] if row["slot_start"] < last]
    stories = expected.pop("stories")
    assert {name: found[name] for name in expected} == expected
    # A story comes again whenever it has changed. What it is called may still change at the end.
    figures = itemgetter("topic_id", "size", "began", "peak", "ended", "merged_ids")
    assert all(figures(story) in map(figures, found["stories"]) for story in stories)


def test_topic_ids_are_unique_across_keys_and_windows(tmp_path):
    found = bounded(tmp_path, with_times(posts()), **CASES["windows"][0])
    owners = {
        (row["topic_id"], row["key"], row["created_at"].timestamp() // 180)
        for row in found["assignments"]
        if row["topic_id"] is not None
    }
    assert len({owner[1:] for owner in owners}) >= 8
    assert len({owner[0] for owner in owners}) == len(owners)


def test_messages_may_be_json_or_rows_and_bad_ones_are_set_aside(tmp_path):
    messages = [
        {"uri": 1, "body": "storm flood"},
        json.dumps({"uri": "2", "body": "storm flood"}),
        json.dumps({"uri": "3", "body": "storm \ud83d flood"}).encode(),
        beam.Row(uri="4", body="storm flood"),
        *(b"{half", b"\xff", b"[1]", None, b'{"uri": "5"}'),
    ]
    elements = [(message, START) for message in messages]
    found = bounded(tmp_path, elements, id_field="uri", text_field="body")
    assert [row["id"] for row in found["assignments"]] == ["1", "2", "3", "4"]
    assert {row["raw"]: row["reason"] for row in found["rejected"]} == {
        **dict.fromkeys(["{half", "\ufffd", "[1]", ""], "not a JSON object"),
        '{"uri": "5"}': "no field body",
    }


def test_the_inputs_own_windows_do_not_divide_the_agents(tmp_path):
    with beam.Pipeline(FnApiRunner()) as pipeline:
        source = pipeline | beam.Create([post(1, 0), post(2, 30)]) | beam.Map(stamped)
        found = Collected(source | beam.WindowInto(FixedWindows(10)) | DetectTopics(), tmp_path)
    assert [(row["slot_start"], row["size"]) for row in found["topics"]] == [(date(0), 2)]


def test_an_empty_input_gives_nothing(tmp_path):
    assert bounded(tmp_path, [])["assignments"] == []


@pytest.mark.parametrize(
    ("elements", "remedy"),
    [
        (lambda source: source, "TimestampedValue"),
        (lambda source: source | beam.Map(lambda _: TimestampedValue((b"", b""), 9)), "Values"),
    ],
)
def test_a_wrongly_built_input_names_the_remedy(elements, remedy):
    with pytest.raises(Exception, match=remedy), beam.Pipeline(FnApiRunner()) as pipeline:
        elements(pipeline | beam.Create([post(1, 0)])) | DetectTopics()


def test_state_is_keyed_by_a_coder_that_every_runner_knows():
    pipeline = beam.Pipeline(FnApiRunner())
    pipeline | beam.Create([post(1, 0)]) | DetectTopics(reset_every=60)
    parts = pipeline.to_runner_api().components
    (agents,) = (step for step in parts.transforms.values() if step.unique_name.endswith("Agents"))
    (source,) = agents.inputs.values()
    pair = parts.coders[parts.pcollections[source].coder_id]
    assert pair.spec.urn == "beam:coder:kv:v1"
    assert parts.coders[pair.component_coder_ids[0]].spec.urn == "beam:coder:string_utf8:v1"


@pytest.mark.parametrize("is_bounded", [True, False])
def test_a_slots_rows_fall_in_a_window_of_that_slot(is_bounded, tmp_path):
    rows = posts()
    with beam.Pipeline(FnApiRunner()) if is_bounded else streaming_pipeline() as pipeline:
        if is_bounded:
            source = pipeline | beam.Create(rows) | beam.Map(stamped)
        else:
            events = test_stream.TestStream().add_elements(list(map(stamped, rows)))
            source = pipeline | events.advance_watermark_to_infinity()
        found = source | DetectTopics()
        collected = Collected(found, tmp_path)
        if is_bounded:  # the other engine's timers hold no watermark; tests/runners has that
            check_posts_by_minute(found, rows)
    for name, column in [("topics", "slot_start"), ("assignments", "created_at")]:
        stamps = [(date(time), row[column]) for time, row in collected.timed(name)]
        assert stamps
        assert all(time.timestamp() // 60 == own.timestamp() // 60 for time, own in stamps)
