"""Reading posts and documents from the files that people have. See docs/formats.md.

`plan_splits` cuts the input into pieces, and `read_split` turns a piece into chunks of rows.
`ordering` sorts posts that do not fit in memory, and `live` reads a feed as it arrives.
"""

from transforms.sources.chunks import Chunk, ReadOptions, nothing_usable, times_of
from transforms.sources.files.splits import Split, plan_splits, read_records, read_split

__all__ = [
    "Chunk",
    "ReadOptions",
    "Split",
    "nothing_usable",
    "plan_splits",
    "read_records",
    "read_split",
    "times_of",
]
