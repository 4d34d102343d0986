"""Follow narratives that the user names by their words, across all stories."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stateful.memory.arrays import grown
from stateful.stories.surges import RECENT_SPAN, fading, is_surge, least_posts
from transforms.compiled import lean_kernel
from transforms.errors import UserError
from transforms.text import TextOptions, Tokens, tokenize

MOST_WATCHES = 30
_EARLIER_SPANS = 20  # the usual share is that of so many times the recent posts
_SCALES = (1, 10)  # a narrative may swell over ten times as many posts as a story needs to break
# The first is for all posts, and one follows for each watch. The counts are for each scale.
_TALLY = np.dtype(
    [(name, np.float64, len(_SCALES)) for name in ("recent", "earlier")]
    + [("is_surging", np.int64)]
)


@lru_cache(maxsize=MOST_WATCHES)
def alternatives(words: str, options: TextOptions) -> Tokens:
    """Commas part the alternatives. A post must have all the words of one."""
    phrases = [part for part in words.replace("،", ",").split(",") if part.strip()] or [""]
    tokens = tokenize(pa.array(phrases, pa.string()), options)
    for phrase, count in zip(phrases, np.diff(tokens.offsets), strict=True):
        if not count:
            raise UserError(
                f"--watch: {phrase.strip()!r} has no word that is counted. Stop words, numbers, "
                "links and handles are not. Give other words."
            )
    return tokens


def watched(tokens: Tokens, watches: Sequence[str], options: TextOptions) -> NDArray[np.int64]:
    """For each post, a bit for each of the watches whose words it has."""
    count = len(tokens.offsets) - 1
    bits = np.zeros(count, np.int64)
    for place, words in enumerate(watches):
        asked = alternatives(words, options)
        for phrase in np.split(asked.word_ids, asked.offsets[1:-1]):
            has_all = np.ones(count, np.bool_)
            for word in phrase.tolist():
                # Alone, a word may seem to be of another language, and so have another stem.
                is_form = np.asarray(pc.equal(tokens.words, asked.words[word]))
                is_form = is_form | (tokens.term_hashes == asked.term_hashes[word])
                uses = np.flatnonzero(is_form[tokens.word_ids])
                has_all &= (
                    np.bincount(tokens.offsets[1:].searchsorted(uses, "right"), None, count) > 0
                )
            bits |= has_all << place
    return bits


@dataclass
class Watcher:
    tallies: NDArray[np.void] = field(default_factory=lambda: np.zeros(1, _TALLY))
    last_time: int = 0

    def surges(self, posts: NDArray[np.void], alert_posts: int) -> list[tuple[int, int, int]]:
        """Of each that begins among the next posts: the post's place, the watch, and its posts."""
        watches = int(np.bitwise_or.reduce(posts["watched"])).bit_length()
        self.tallies = grown(self.tallies, 1 + watches)
        found = np.empty((len(posts) * watches, 3), np.int64)
        count = _tally(self.tallies, posts, self.last_time, alert_posts, found)
        self.last_time = int(posts["time"][-1])
        return list(map(tuple, found[:count].tolist()))


@lean_kernel
def _tally(
    tallies: NDArray[np.void],
    posts: NDArray[np.void],
    last_time: int,
    alert_posts: int,
    found: NDArray[np.int64],
) -> int:
    count, stream = 0, tallies[0]
    for place, post in enumerate(posts):
        kept, last_time = fading(post.time - last_time), post.time
        if abs(post.time - post.date) > RECENT_SPAN:
            continue
        for tally in tallies:
            for n, scale in enumerate(_SCALES):
                faded = (1 - kept) / scale
                tally.earlier[n] += faded * (tally.recent[n] - tally.earlier[n] / _EARLIER_SPANS)
                tally.recent[n] *= 1 - faded
        for n in range(len(_SCALES)):
            stream.recent[n] += 1
        for watch, tally in enumerate(tallies[1:]):
            is_own, is_above, size = post.watched >> watch & 1, False, 0.0
            for n in range(len(_SCALES)):
                tally.recent[n] += is_own
                expected = stream.recent[n] * (tally.earlier[n] + 1) / (stream.earlier[n] + 1)
                is_above |= tally.recent[n] > expected
                least = least_posts(alert_posts, stream.recent[0])
                if is_own and not size and is_surge(tally.recent[n], expected, least):
                    size = tally.recent[n]
            if size and not tally.is_surging:
                found[count, 0], found[count, 1], found[count, 2] = place, watch, round(size)
                count += 1
            tally.is_surging = size > 0 or (tally.is_surging > 0 and is_above)
    return count
