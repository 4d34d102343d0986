"""Put posts in order: they wait here, in any order, until the clock has passed them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from stateful.posts import END, Posts
from transforms.sources.ordering.external_sort import in_post_order

STEP_POSTS = 65_536  # a release of many posts hands out about so many at a time
MOST_WAITING = 40_000  # of an input that comes in order
MOST_AHEAD = 200_000  # of any other. Beyond that, those that would wait longest are taken early


@dataclass
class WaitingRoom:
    batches: list[Posts] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(map(len, self.batches))

    @property
    def first_due(self) -> int:
        return min((batch.first_due for batch in self.batches), default=END)

    def add(self, posts: Posts | None) -> None:
        if posts:
            self.batches.append(posts)

    def release(self, time: int) -> Iterator[Posts]:
        """Take out the posts whose turn has come at a time: by turn, then date, id and text."""
        end = min(2 * time, 2**63 - 2) + 1
        batches = sorted(self.batches, key=lambda batch: batch.first_turn)
        due = [batch for batch in batches if batch.first_turn < end]
        self.batches = batches[len(due) :]
        pile: list[Posts] = []
        added = left = 0
        for batch, following in zip(due, [*due[1:], None], strict=False):
            pile.append(batch)
            added += len(batch)
            # Each step sorts the whole pile, so it must bring at least as much that is new.
            if following is None or added >= max(STEP_POSTS, left):
                posts = _in_order(Posts.joined(pile))
                count = int(posts.turns.searchsorted(following.first_turn if following else end))
                added, left = 0, len(posts) - count
                pile = [posts.take(np.arange(count, len(posts)))] if left else []
                if count:
                    yield posts.head(count)
        self.batches += pile

    def bring_forward(self, time: int, clock: int) -> None:
        """If too many wait, make the furthest quarter due at `time`, if ahead of the `clock`."""
        if len(self) > MOST_AHEAD:
            last = np.sort(np.concatenate([batch.due for batch in self.batches]))[-MOST_AHEAD // 4]
            self.batches = [
                replace(batch, due=np.where(batch.due > max(last - 1, clock), time, batch.due))
                for batch in self.batches
            ]

    def end_of_crowd(self) -> int | None:
        """If too many wait, a time that frees half. Only posts that came in order may use it.

        Millions of posts can share one date, and need not wait for the next.
        """
        if len(self) <= MOST_WAITING:
            return None
        due = np.sort(np.concatenate([batch.due for batch in self.batches]))
        return int(due[-MOST_WAITING // 2]) + 1


def _in_order(posts: Posts) -> Posts:
    """Those that came behind the watermark stay as they came, so batches cannot show."""
    places, turns = np.arange(len(posts)), posts.turns
    order = in_post_order(posts.rows.append_column("place", [places])).columns[-1].to_numpy()
    is_timely = turns % 2 == 1
    if not is_timely.all():
        order = np.concatenate([places[~is_timely], order[is_timely[order]]])
    order = order[np.argsort(turns[order], kind="stable")]
    return posts if (order == places).all() else posts.take(order)
