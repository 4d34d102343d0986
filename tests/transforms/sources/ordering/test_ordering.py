import pickle
import random
from pathlib import Path

import numpy as np
import pytest

from tests.transforms.sources.reading import jsonl, post, read, use_small_blocks, write
from transforms import files
from transforms.sources import ReadOptions, plan_splits
from transforms.sources.files import splits
from transforms.sources.ordering import external_sort as ordering
from transforms.sources.ordering import runs

OPTIONS = ReadOptions(timed=True)


@pytest.fixture(autouse=True)
def small_runs(monkeypatch):
    use_small_blocks(monkeypatch, 8000)
    monkeypatch.setattr(splits, "SPLIT_BYTES", 30_000)
    monkeypatch.setattr(splits, "BLOCK_BYTES", 8000)
    monkeypatch.setattr(ordering, "RUN_BYTES", 6000)
    monkeypatch.setattr(ordering, "SAMPLE_SIZE", 50)
    monkeypatch.setattr(ordering, "_PAGES_PER_SAMPLE_STEP", 20)
    monkeypatch.setattr(runs, "_PAGE_ROWS", 8)


def stage(path, scratch):
    planned = plan_splits([str(path)], OPTIONS)
    staged = [ordering.stage_split(split, OPTIONS, str(scratch)) for split in planned]
    return pickle.loads(pickle.dumps(staged))


def place(row):
    is_number = row["id"].isascii() and row["id"].isdigit()
    return (
        row["created_at"],
        not is_number,
        int(row["id"]) if is_number else 0,
        row["id"],
        row["text"],
    )


@pytest.mark.parametrize(
    "arrange", [list, reversed, lambda rows: random.Random(0).sample(rows, 1000)]
)
@pytest.mark.parametrize("seconds", [1, 30, 10**6])
def test_batches_give_every_post_in_order(tmp_path, arrange, seconds):
    rng = random.Random(seconds)
    records = [
        {
            "id": rng.choice(["", "", "0", "00", "x", "é", "٣", "1" * 25])
            + str(rng.randrange(120)),
            "created_at": 1_700_000_000 + rng.randrange(seconds),
            "text": rng.choice(["", "a" * 70]) + rng.choice("abé😀\uffee"),
        }
        for _ in range(1000)
    ]
    path = write(tmp_path, "a.jsonl", jsonl(arrange(sorted(records, key=place))))
    staged = stage(path, tmp_path / "scratch")
    batches = [ordering.load_batch(plan) for plan in ordering.plan_batches(staged, 100)]
    expected = [row | {"author": None, "link": None} for row in sorted(read(path).rows, key=place)]
    assert len(staged) > 1
    assert [row for batch in batches for row in batch.to_pylist()] == expected
    assert all(0 < len(batch) <= 200 for batch in batches)
    ranks = np.linspace(0, 999, 50).round().astype(int)
    times = [expected[rank]["created_at"].timestamp() * 10**6 for rank in ranks]
    assert ordering.time_sample(staged).tolist() == times


def test_identical_posts_are_all_kept(tmp_path):
    staged = stage(write(tmp_path, "a.jsonl", jsonl([post(1)] * 500)), tmp_path)
    assert sum(len(ordering.load_batch(p)) for p in ordering.plan_batches(staged, 50)) == 500


def test_long_texts_make_shorter_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(ordering, "BATCH_BYTES", 20_000)
    records = [post(number, text="a" * 2000) for number in range(100)]
    plans = ordering.plan_batches(stage(write(tmp_path, "a.jsonl", jsonl(records)), tmp_path), 1000)
    assert max(ordering.load_batch(plan).nbytes for plan in plans) < 40_000


def test_staging_accounts_for_every_line(tmp_path):
    [staged] = stage(write(tmp_path, "a.jsonl", jsonl([post(1), b"", b"oops"])), tmp_path)
    assert (staged.rows, staged.skipped, staged.rejected) == (
        1,
        {str(tmp_path / "a.jsonl"): {"blank": 1}},
        1,
    )
    assert [table["raw"].to_pylist() for table in ordering.read_rejected(staged)] == [["oops"]]


def test_no_posts_give_no_batches(tmp_path):
    staged = stage(write(tmp_path, "a.jsonl", ""), tmp_path)
    assert ordering.plan_batches(staged, 10) == ordering.time_sample(staged).tolist() == []


def test_input_and_scratch_through_beams_file_systems(tmp_path, monkeypatch):
    write(tmp_path, "in/a.jsonl", jsonl(map(post, [10, 9, 8])))
    Path(tmp_path / "scratch").mkdir()
    monkeypatch.setattr(files, "is_local", lambda _: False)
    staged = stage(f"{tmp_path}/in/", tmp_path / "scratch")
    [plan] = ordering.plan_batches(staged, 10)
    assert ordering.load_batch(plan)["id"].to_pylist() == ["8", "9", "10"]
    assert len(ordering.time_sample(staged)) == 3
