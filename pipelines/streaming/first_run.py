"""Share a machine's first compilation between two processes, since numba uses one core in each.

Run as a module, this compiles the detector into the cache, on invented posts that need no text
kernels. The run itself compiles those meanwhile.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa

from stateful.detector import TopicDetector
from stateful.plan import Plan
from stateful.posts import Posts
from stateful.stories.placing import place
from transforms.compiled import cache_environment, is_cached
from transforms.output.schemas import TIME
from transforms.strings import hash_strings
from transforms.text import TextOptions, Tokens, tokenize
from transforms.text.phrases import name_topics
from transforms.threads import core_count

_POSTS = 1_000


def load_kernels(options: TextOptions) -> None:
    """Load those of the text steps. On a first run, compile all."""
    texts = pa.array(["#loads the kernels"])
    if is_cached(place) or core_count() == 1:
        tokenize(texts, options)
        return
    root = str(Path(__file__).parents[__name__.count(".")])
    environment = os.environ | cache_environment() | {"PYTHONPATH": root}
    nowhere = subprocess.DEVNULL  # what it fails to compile, the run will
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=environment,
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
    ) as other:
        try:
            name_topics(pa.array([texts.to_pylist()]), pa.array([["kernels"]]), options)
            other.wait()
        finally:
            other.kill()


def _detect_invented_posts() -> None:
    """One subject, in which a new word bursts out."""
    words, times = pa.array(["river", "flood", "bridge"]), np.arange(_POSTS)
    word_ids = np.column_stack([0 * times, 1 + (times > 0.9 * _POSTS)]).ravel().astype(np.int32)
    offsets = np.arange(0, len(word_ids) + 1, 2, dtype=np.int32)
    ids = pa.array(times).cast(pa.string())
    rows = pa.table({"id": ids, "text": ["river"] * _POSTS, "created_at": pa.array(times, TIME)})
    tokens = Tokens(offsets, word_ids, words, words, hash_strings(words))
    detector = TopicDetector.start(Plan())
    detector.take(Posts(rows, tokens, times, np.zeros(_POSTS, np.bool_)))
    detector.finish()


if __name__ == "__main__":
    _detect_invented_posts()
