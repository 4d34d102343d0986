"""The jobs that read and sort a stream's files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pipelines.cluster.hand_over import HandOver
from pipelines.cluster.jobs import Jobs, for_workers
from pipelines.streaming import sorting
from pipelines.streaming.sorting import SortedInput
from transforms.sources import ReadOptions, Split
from transforms.sources.ordering import BatchPlan, SortedRun, Staged, load_batch, plan_batches
from transforms.sources.ordering.external_sort import stage_split
from transforms.sources.ordering.runs import write_run

# A batch reads a little of every run that spans it. Where more overlap, they are merged first.
MOST_OVERLAP = 32
_TASK_POSTS = 32_768  # more would set a worker's peak memory
_LEAST_TASKS = 64


def sort_on_cluster(jobs: Jobs, splits: Sequence[Split], reading: ReadOptions) -> SortedInput:
    sort = partial(stage_split, options=reading, scratch=jobs.hand_over.folder)
    posts = SortedInput(jobs.map("Sort", sort, for_workers(splits)))
    posts.require_posts()
    overlap = _overlap(posts)
    while overlap > MOST_OVERLAP:
        posts, before = _merged(jobs, posts), overlap
        if (overlap := _overlap(posts)) >= before:  # as with millions of copies of one post
            break
    return posts


def task_batches(posts: SortedInput) -> list[BatchPlan]:
    """Large enough to be worth a task each, unless they would then be too few to spread."""
    rows = max(sorting.BATCH_POSTS, min(posts.count // _LEAST_TASKS, _TASK_POSTS))
    return plan_batches(posts.staged, rows)


def _overlap(posts: SortedInput) -> int:
    """How many runs the average batch reads."""
    batches = task_batches(posts)
    return sum(len(batch.pages) for batch in batches) // len(batches)


def _merged(jobs: Jobs, posts: SortedInput) -> SortedInput:
    runs = sorted(
        (run for split in posts.staged for run in split.runs), key=lambda run: run.first_keys[0]
    )
    groups = [
        Staged(number, runs=runs[start : start + MOST_OVERLAP])
        for number, start in enumerate(range(0, len(runs), MOST_OVERLAP))
    ]
    merged = jobs.map("Merge", partial(_merge, hand_over=jobs.hand_over), groups)
    return SortedInput([*(replace(split, runs=[]) for split in posts.staged), *merged])


def _merge(group: Staged, hand_over: HandOver) -> Staged:
    """The same posts in runs that do not overlap."""
    runs: list[SortedRun] = []
    for batch in plan_batches([group], _TASK_POSTS):
        hand_over.require_open()
        runs.append(write_run(load_batch(batch), hand_over.new_path("merged")))
    return replace(group, runs=runs)
