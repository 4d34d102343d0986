"""Put posts in order: they wait here, in any order, until the clock has passed them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from stateful.posts import END, Posts
from transforms.sources.ordering.external_sort import in_post_order

STEP_POSTS = 65_536  # a release of many posts hands out about so many at a time
MOST_WAITING = 40_000  # of an input that comes in order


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
        """Take out the posts due before a time: by due time, then date, id and text."""
        batches = sorted(self.batches, key=lambda batch: batch.first_due)
        due = [batch for batch in batches if batch.first_due < time]
        self.batches = batches[len(due) :]
        pile: list[Posts] = []
        added = left = 0
        for batch, following in zip(due, [*due[1:], None], strict=False):
            pile.append(batch)
            added += len(batch)
            # Each step sorts the whole pile, so it must bring at least as much that is new.
            if following is None or added >= max(STEP_POSTS, left):
                posts = _in_order(Posts.joined(pile))
                count = int(np.searchsorted(posts.due, following.first_due if following else time))
                added, left = 0, len(posts) - count
                pile = [posts.take(np.arange(count, len(posts)))] if left else []
                if count:
                    yield posts.head(count)
        self.batches += pile

    def end_of_crowd(self) -> int | None:
        """If too many wait, a time that frees half. Only posts that came in order may use it.

        Millions of posts can share one date, and need not wait for the next.
        """
        if len(self) <= MOST_WAITING:
            return None
        due = np.sort(np.concatenate([batch.due for batch in self.batches]))
        return int(due[-MOST_WAITING // 2]) + 1


def _in_order(posts: Posts) -> Posts:
    places = np.arange(len(posts))
    order = in_post_order(posts.rows.append_column("place", [places]))["place"].to_numpy()
    order = order[np.argsort(posts.due[order], kind="stable")]
    return posts if (order == places).all() else posts.take(order)
