"""The values that follow the stream when the user sets none. docs/defaults.md gives the reasons.

All but the longest window are counted in posts, so they fit any pace.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stateful.agents.assigning import Rules
from stateful.settings import SECOND, Settings, microseconds

WINDOW_POSTS = 1_000
WINDOW_SLOTS = 24
FADING_PER_EXCHANGE = 0.9
LEAST_SIMILARITY = 0.09
# Chance similarity grows with the root of a post's length, and passes the least at this length.
SHORT_POST_TERMS = 13
MERGE_SIMILARITY = 0.35
HALF_PULL_WEIGHT = 0.5
CROWDING = 1.0
FIRST_EXCHANGE_POSTS = 50
IMAGINED_AGENTS, HALF_TRUSTED_POSTS = 100, 10_000
EVERY_POST_SHARES = 0.7, 0.9


def imagined_agents(
    shares: NDArray[np.float64], past_posts: float
) -> tuple[float, NDArray[np.float64]]:
    """How many agents the past adds to the idf, and how many of them hold each of some terms.

    A short past may be a single event, so it is trusted only about words of nearly every post.
    """
    trusted = IMAGINED_AGENTS * past_posts / (past_posts + HALF_TRUSTED_POSTS)
    holders = np.maximum(
        trusted * shares, np.interp(shares, EVERY_POST_SHARES, (0, IMAGINED_AGENTS))
    )
    return float(holders.max(initial=trusted)), holders


@dataclass(frozen=True)
class Tuning:
    """The settings, completed for a window of so many posts and terms."""

    settings: Settings
    posts: int
    terms: int

    @cached_property
    def window(self) -> int:
        """An exchange evicts the posts that are older than this."""
        return microseconds(self.settings.window or WINDOW_SLOTS * self.settings.timeslot)

    @cached_property
    def window_posts(self) -> int | None:
        return None if self.settings.window else WINDOW_POSTS

    @cached_property
    def exchange_posts(self) -> int:
        """How many posts arrive between exchanges, where no `comm_int` is set.

        A window that is still filling has one each time it doubles, so that its idf keeps up.
        """
        return max(FIRST_EXCHANGE_POSTS, self.posts)

    @cached_property
    def _full_window(self) -> int:
        return max(WINDOW_POSTS, self.posts)

    @cached_property
    def assignment(self) -> Rules:
        return self._rules(self.settings.assign_radius)

    @cached_property
    def outliers(self) -> Rules:
        threshold = self.settings.outlier_threshold
        return self.assignment if threshold is None else self._rules(threshold)

    @cached_property
    def merge_similarity(self) -> float | None:
        return None if self.settings.paper_method else MERGE_SIMILARITY

    def weight_kept(self, arrivals: int) -> float:
        """What is left of a weight after an exchange that ends so many arrivals."""
        if self.settings.fading_rate is not None:
            return 1 - self.settings.fading_rate
        return (1 - FADING_PER_EXCHANGE) ** min(1, arrivals / self._full_window)

    def as_used(self, window_span: int) -> dict[str, Any]:
        """Every value that can follow the stream, for a window that now spans so long."""
        settings, span = self.settings, round(window_span / SECOND, 3)
        return {
            "window": settings.window or span,
            "comm_int": settings.comm_int or span,
            **self._counted_in_posts,
        }

    @cached_property
    def _counted_in_posts(self) -> dict[str, Any]:
        return {
            "window_posts": self.posts,
            "exchange_posts": None if self.settings.comm_int else self.exchange_posts,
            "assign_radius": round(1 - self.assignment.least_similarity, 6),
            "outlier_threshold": round(1 - self.outliers.least_similarity, 6),
            "fading_rate": round(1 - self.weight_kept(self._full_window), 6),
            "merge_similarity": self.merge_similarity,
        }

    def _rules(self, radius: float | None) -> Rules:
        paper = self.settings.paper_method
        half_pull = 0.0 if paper else HALF_PULL_WEIGHT
        if radius is not None:
            return Rules(1.0 - radius, 0.0, half_pull, paper)
        length = self.terms / max(self.posts, 1)
        least = LEAST_SIMILARITY * math.sqrt(max(1, length / SHORT_POST_TERMS))
        return Rules(least, CROWDING / self._full_window, half_pull, paper)
