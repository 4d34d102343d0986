"""What counts as a surge, for a story and for a watched narrative.

A post counts as 1 when it comes, and fades as the stream goes on. So counts are of "recent" posts:
about the last 500, or on a busy feed those of the last five minutes.
"""

import numpy as np

from stateful.settings import SECOND
from transforms.compiled import inner_kernel

RECENT_POSTS, MOST_RECENT_POSTS = 500, 50_000
RECENT_SPAN = 300 * SECOND  # a post that is clustered later than this after its date is no news
LEAST_RISE = 2.0
LULL_SHARE = 0.02  # a story is in a lull once its recent posts are this share of an alert's


@inner_kernel
def fading(gap: int) -> float:
    """What is left of every earlier post's weight when one comes after a gap."""
    return np.exp(-min(max(gap / RECENT_SPAN, 1 / MOST_RECENT_POSTS), 1 / RECENT_POSTS))


@inner_kernel
def least_posts(alert_posts: int, recent: float) -> float:
    """Among more posts, chance makes larger clumps."""
    return alert_posts * np.sqrt(max(1.0, recent / RECENT_POSTS))


@inner_kernel
def is_surge(posts: float, expected: float, least: float) -> bool:
    """Enough posts, far more than expected, and a Poisson surprise of as many nats as `least`."""
    surprise = posts * np.log(posts / expected) - posts + expected
    return posts >= max(least, LEAST_RISE * expected) and surprise >= least
