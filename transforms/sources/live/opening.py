"""Judge a live feed by its first records, since it may never end."""

import pyarrow as pa

from transforms.feedback import log
from transforms.sources.chunks import Chunk, ReadOptions, nothing_usable
from transforms.sources.records.batches import RawRecords
from transforms.sources.records.fields import missing
from transforms.sources.records.finishing import fields_not_found, refuse_years

_MOST_REJECTED_AT_START = 100


class OpeningCheck:
    """Refuses a feed that opens with nothing but unreadable records. A resumed one `has_passed`."""

    def __init__(self, options: ReadOptions, has_passed: bool) -> None:
        self._options, self._has_passed = options, has_passed
        self._rejected: list[pa.Table] = []

    def see(self, batch: RawRecords, chunk: Chunk) -> None:
        """Take the next records, and the chunk that they gave."""
        if self._has_passed:
            return
        if chunk.rows:
            self._has_passed, self._rejected = True, []
            refuse_years(batch, self._options)
            for role, name in fields_not_found(batch, self._options).items():
                log.warning(f"In the first posts, {missing(role, name, batch.names)}.")
        elif chunk.rejected:
            self._rejected.append(chunk.rejected)
            if sum(map(len, self._rejected)) >= _MOST_REJECTED_AT_START:
                raise nothing_usable(pa.concat_tables(self._rejected), {})
