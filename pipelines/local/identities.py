"""The hash by which a stored post is recognised, and those of the posts that --retain removed."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pipelines.local.part_dates import dates_of_part, posts_path
from stateful import snapshot
from stateful.memory.repeats import post_hashes
from transforms import files
from transforms.output.datasets import read_part
from transforms.output.folder import CHECKPOINTS


def identities(rows: pa.Table) -> NDArray[np.int64]:
    """An id that was made for a post starts with its input's name, which may since have changed."""
    ids = pc.replace_substring_regex(rows["id"], "^.*:", "")
    return post_hashes(rows.set_column(rows.column_names.index("id"), "id", ids)).whole


def identities_in_part(folder: str, part: int, rows: int | None = None) -> NDArray[np.int64]:
    """Those of its first `rows`, sorted. One that is gone has none."""
    with suppress(FileNotFoundError):
        posts = read_part(posts_path(folder, part), ["id", "text", "created_at", "author"])
        return np.sort(identities(posts[:rows]))
    return np.empty(0, np.int64)


def remember_parts(folder: str, parts: list[int]) -> None:
    """Keep the identities of closed parts that are about to lose posts, unless that was done."""
    known = {number for number, *_ in _remembered(folder)} if parts else set()
    for part in sorted(set(parts) - known):
        path = _path(folder, part, *dates_of_part(folder, part))
        files.write_atomically(path, snapshot.encode(identities_in_part(folder, part)))


def remembered_parts(folder: str, dates: NDArray[np.int64]) -> dict[int, str]:
    """The file of each part that has lost posts, and that spanned any of some sorted dates."""
    return {
        part: _path(folder, part, first, end)
        for part, first, end in _remembered(folder)
        if dates.searchsorted(first) < dates.searchsorted(end)
    }


def read_remembered(path: str) -> NDArray[np.int64]:
    return snapshot.decode(files.read_bytes(path))


def _remembered(folder: str) -> list[list[int]]:
    names = files.names_below(files.join(folder, CHECKPOINTS, "removed"))
    stems = (name.removesuffix(".zip") for name in names if not name.startswith("."))
    return [list(map(int, stem.split("_"))) for stem in stems]


def _path(folder: str, part: int, first: int, end: int) -> str:
    return files.join(folder, CHECKPOINTS, "removed", f"{part:06}_{first}_{end}.zip")
