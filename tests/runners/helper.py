"""Invented posts, and ways to put them through Beam. The plain tests use these too."""

import json
import pickle
import random
import uuid
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.direct.direct_runner import BundleBasedDirectRunner
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms.window import FixedWindows, TimestampedValue

from pipelines import stream
from stateful.results.rows import DATASETS
from transforms.output.datasets import read_dataset

START = 1_700_002_800  # on the hour
THEMES = [
    "storm flood river bridge rain warning valley",
    "goal striker keeper penalty referee stadium final",
    "ballot mayor council debate voters recount district",
]


def post(number, second, text="storm flood river", lang="en"):
    return {"id": str(number), "created_at": START + second, "text": text, "lang": lang}


def posts(count=300, seconds=600, seed=0):
    """In time order, with two keys, one of which stops early, and a gap in the middle."""
    rng, rows = random.Random(seed), []
    for number, second in enumerate(sorted(rng.randrange(seconds) for _ in range(count))):
        text = " ".join(rng.sample(rng.choice(THEMES).split(), 4)) if number % 40 else "the"
        lang = rng.choice(["en", "de"]) if second < 0.9 * seconds else "en"
        rows.append(post(number, second + 3_600 * (second > seconds // 2), text, lang))
    return rows


def stamped(row):
    return TimestampedValue(row, row["created_at"])


def date(second):
    return datetime.fromtimestamp(START + second, UTC)


def in_any_order(rows):
    return sorted(rows, key=repr)


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def local_run(folder, rows, *flags):
    """The rows of each dataset, as the command gives them."""
    source, output = write_lines(folder / "posts.jsonl", rows), str(folder / "run")
    stream.run(stream.build_parser().options(["--input", source, "--output", output, *flags]))

    return {name: in_any_order(read_dataset(output, name).to_pylist()) for name in DATASETS}


def streaming_pipeline():
    """The engine is named, since DirectRunner might download Prism."""
    return beam.Pipeline(BundleBasedDirectRunner(), PipelineOptions(["--streaming"]))


class Collected:
    """Brings the rows of a `Detected` back from the workers through a folder."""

    def __init__(self, found, folder):
        self._folder = folder / "collected"
        self._folder.mkdir()
        for name, tables in found._asdict().items():
            tables | f"Keep {name}" >> beam.Map(_keep, str(self._folder / name))

    def __getitem__(self, name):
        return in_any_order(row for _, row in self.timed(name))

    def timed(self, name):
        """Each row with its element's timestamp, in seconds from `START`."""
        kept = (pickle.loads(path.read_bytes()) for path in self._folder.glob(f"{name}-*"))
        return [(round(time - START, 3), row) for time, rows in kept for row in rows]


def _keep(table, stem, timestamp=beam.DoFn.TimestampParam):
    content = pickle.dumps((float(timestamp), table.to_pylist()))
    Path(f"{stem}-{uuid.uuid4().hex}").write_bytes(content)


def check_posts_by_minute(found, rows):
    """A later step's windows get all of their slot's rows, and no others."""
    counts = (
        found.assignments
        | beam.Map(len)
        | beam.WindowInto(FixedWindows(60))
        | beam.CombineGlobally(sum).without_defaults()
        | beam.Map(lambda count, window=beam.DoFn.WindowParam: (int(window.start), count))
    )
    expected = Counter(row["created_at"] // 60 * 60 for row in rows)
    assert_that(counts, equal_to(list(expected.items())))
