"""`DetectTopics` under a real runner's watermarks."""

import json
import time
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.io.restriction_trackers import OffsetRange, OffsetRestrictionTracker
from apache_beam.io.watermark_estimators import ManualWatermarkEstimator
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.transforms.window import TimestampedValue
from apache_beam.utils.timestamp import Duration, Timestamp

from stateful.detect_topics import DetectTopics
from tests.runners.helper import (
    START,
    Collected,
    check_posts_by_minute,
    date,
    local_run,
    post,
    posts,
    stamped,
)

PATIENCE_SECONDS = 60


class Feed(beam.DoFn, beam.RestrictionProvider):
    """An unbounded source. After each act of (posts, watermark, files) it stays open and silent
    until so many slots' assignments have been written, which only a timer can bring about.
    """

    def __init__(self, acts, folder):
        self._acts, self._folder = acts, str(folder)
        self._deadline = time.time() + PATIENCE_SECONDS

    def initial_restriction(self, _):
        return OffsetRange(0, len(self._acts) + 1)

    def create_tracker(self, restriction):
        return _Unsplittable(restriction)

    def restriction_size(self, _, restriction):
        return restriction.size()

    @beam.DoFn.unbounded_per_element()
    def process(
        self,
        _,
        tracker=beam.DoFn.RestrictionParam(),  # noqa: B008
        watermark=beam.DoFn.WatermarkEstimatorParam(ManualWatermarkEstimator.default_provider()),  # noqa: B008
    ):
        act = tracker.current_restriction().start
        if act and len(list(Path(self._folder).glob("*/assignments-*"))) < self._acts[act - 1][2]:
            if time.time() > self._deadline:
                raise TimeoutError(f"No slot was closed after act {act}.")
        elif not tracker.try_claim(act) or act == len(self._acts):
            return
        else:
            rows, second, _ = self._acts[act]
            yield from (TimestampedValue(json.dumps(row), row["created_at"]) for row in rows)
            watermark.set_watermark(Timestamp(START + second))
        tracker.defer_remainder(Duration(0.2))


class _Unsplittable(OffsetRestrictionTracker):
    def try_split(self, fraction_of_remainder):
        return None if fraction_of_remainder else super().try_split(0)


@pytest.mark.parametrize("reset_every", [None, 60])
def test_watermark_timers_close_slots_while_the_source_is_open(reset_every, tmp_path, runner_flags):
    acts = [
        ([post(1, 5), post(2, 30), post("quick", 1_000)], 61, 1),
        ([post(3, 70)], 900, 2),
        ([post("late", 10)], 1_021, 3),
    ]
    with beam.Pipeline(options=PipelineOptions([*runner_flags, "--streaming"])) as pipeline:
        feed = pipeline | beam.Impulse() | beam.ParDo(Feed(acts, tmp_path))
        assert not feed.is_bounded
        found = Collected(feed | DetectTopics(window=60, reset_every=reset_every), tmp_path)
    assert [(row["slot_start"], row["size"]) for row in found["topics"]] == [(date(0), 2)]
    late = {row["id"]: row["late"] for row in found["assignments"] if row["topic_id"] is not None}
    assert late == {"1": False, "2": False, "3": False, "quick": False, "late": True}


def test_an_unbounded_slots_rows_are_in_time_for_a_window_of_that_slot(tmp_path, runner_flags):
    rows = [post(1, 5), post(2, 59.5), post(3, 60), post(4, 200)]
    with beam.Pipeline(options=PipelineOptions([*runner_flags, "--streaming"])) as pipeline:
        acts = [(rows[:3], 60, 0), (rows[3:], 900, 0)]
        feed = pipeline | beam.Impulse() | beam.ParDo(Feed(acts, tmp_path))
        check_posts_by_minute(feed | DetectTopics(), rows)


def test_a_bounded_input_gives_the_commands_output(tmp_path, runner_flags):
    rows = posts()
    flags = "--timeslot 1m --key-field lang --reset-every 3m"
    expected = local_run(tmp_path, rows, *flags.split())
    with beam.Pipeline(options=PipelineOptions(runner_flags)) as pipeline:
        source = pipeline | beam.Create(rows) | beam.Map(stamped)
        detected = source | DetectTopics(key_field="lang", reset_every=180)
        found = Collected(detected, tmp_path)
        check_posts_by_minute(detected, rows)
    assert {name: found[name] for name in expected} == expected
