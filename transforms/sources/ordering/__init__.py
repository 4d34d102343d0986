"""Putting more posts in order than memory holds. `external_sort` describes the steps."""

from transforms.sources.ordering.external_sort import (
    BatchPlan,
    Staged,
    load_batch,
    plan_batches,
    read_rejected,
    stage_split,
    time_sample,
)
from transforms.sources.ordering.runs import SortedRun, in_post_order

__all__ = [
    "BatchPlan",
    "SortedRun",
    "Staged",
    "in_post_order",
    "load_batch",
    "plan_batches",
    "read_rejected",
    "stage_split",
    "time_sample",
]
