"""Putting more posts in order than memory holds. `external_sort` describes the steps."""

from transforms.sources.ordering.external_sort import BatchPlan, Staged, load_batch, plan_batches
from transforms.sources.ordering.runs import SortedRun

__all__ = ["BatchPlan", "SortedRun", "Staged", "load_batch", "plan_batches"]
