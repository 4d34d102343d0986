"""Turn state into bytes and back, for Beam's state and for checkpoints. Nothing is pickled.

A snapshot is a zip archive, which checksums its members: a tree of JSON, and the bytes of the
NumPy arrays and Arrow tables that it points to. Field names are part of the format: to rename
one, raise `SNAPSHOT_VERSION` and migrate.
"""

import ast
import dataclasses
import io
import json
import zipfile
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import IO, Any

import numpy as np
import pyarrow as pa

from stateful.agents.agent_set import AgentSet
from stateful.agents.engine import Engine
from stateful.agents.index import Index
from stateful.books import Books
from stateful.detector import TopicDetector
from stateful.memory.bags import Bags
from stateful.memory.held import HeldPosts
from stateful.memory.past import Past
from stateful.memory.repeats import Repeats
from stateful.memory.texts import PostTexts
from stateful.memory.vocabulary import Vocabulary
from stateful.plan import Plan
from stateful.posts import Posts
from stateful.ranking.slots import Slot
from stateful.settings import Settings
from stateful.state import PartitionState
from stateful.stories.chronicle import Chronicle, Lives
from stateful.stories.mixture import Mixture
from stateful.stories.model import StoryModel
from stateful.stories.watching import Watcher
from stateful.timing.clock import Clock
from stateful.timing.overtaking import SpareClock
from stateful.timing.waiting import WaitingRoom
from transforms.errors import UserError
from transforms.numbering import Numbering
from transforms.text import TextOptions, Tokens

SNAPSHOT_VERSION = 2
_TREE, _VALUES = "state.json", "values"
Records = Mapping[str, Callable[..., object]]
RECORDS: Records = {
    kind.__name__: kind
    for kind in (
        *(PartitionState, WaitingRoom, Posts, Tokens, TopicDetector, Engine, Books, Slot),
        *(AgentSet, Index, Mixture, StoryModel, Chronicle, Lives, Plan, Settings, TextOptions),
        *(
            HeldPosts,
            Bags,
            PostTexts,
            Past,
            Repeats,
            Vocabulary,
            Numbering,
            Clock,
            SpareClock,
            Watcher,
        ),
    )
}


def encode(state: object) -> bytes:
    """Encode a `PartitionState`, or any JSON value with arrays and tables in it."""
    encoded = io.BytesIO()
    with zipfile.ZipFile(encoded, "w") as archive:
        with archive.open(_VALUES, "w", force_zip64=True) as values:
            stored = _Writer(values).store(state)
        archive.writestr(_TREE, json.dumps({"format_version": SNAPSHOT_VERSION, "state": stored}))
    return encoded.getvalue()


def decode(encoded: bytes, records: Records = RECORDS) -> Any:
    """`records` makes each stored record from its fields."""
    with zipfile.ZipFile(io.BytesIO(encoded)) as archive:
        tree = json.loads(archive.read(_TREE))
        if tree["format_version"] > SNAPSHOT_VERSION:
            raise UserError("The checkpoint is from a later topictide. Upgrade to resume it.")
        if tree["format_version"] == 1:
            return _load(tree["state"], partial(_read_member, archive), records)
        values = io.BytesIO(archive.read(_VALUES))
    return _load(tree["state"], partial(_read_next, values), records)


@dataclasses.dataclass
class _Writer:
    values: IO[bytes]

    def store(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | pa.Table | pa.Array | bytes):
            return {"member": self._write(value)}
        if type(value).__name__ in RECORDS:
            fields = {name: self.store(part) for name, part in _fields(value).items()}
            return {"record": type(value).__name__, "fields": fields}
        if isinstance(value, dict):
            return {"fields": {name: self.store(part) for name, part in value.items()}}
        if isinstance(value, frozenset):
            return sorted(value)
        if isinstance(value, list | tuple):
            return [self.store(part) for part in value]
        return value

    def _write(self, value: Any) -> list[object]:
        """Return the value's kind, its size, and for an array its type and shape."""
        if isinstance(value, bytes):
            return ["bytes", self.values.write(value)]
        if isinstance(value, np.ndarray):
            size = self.values.write(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            return ["numpy", size, _described(value.dtype), value.shape]
        is_table, sink = isinstance(value, pa.Table), pa.BufferOutputStream()
        table = value if is_table else pa.table({"values": value})
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return ["table" if is_table else "array", self.values.write(sink.getvalue())]


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, Numbering):
        return {"keys": record.keys}
    if isinstance(record, Index):
        record = record._replace(postings=record.postings[: record.totals[0]["postings"]])
    if isinstance(record, tuple):
        return dict(zip(record._fields, record, strict=True))  # type: ignore[attr-defined]
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


@lru_cache
def _described(kind: np.dtype) -> str:
    return repr(np.lib.format.dtype_to_descr(kind))


@lru_cache
def _dtype(described: str) -> np.dtype:
    return np.lib.format.descr_to_dtype(ast.literal_eval(described))


def _load(node: Any, read: Callable[[Any], object], records: Records) -> Any:
    if isinstance(node, list):
        return [_load(part, read, records) for part in node]
    if not isinstance(node, dict):
        return node
    if "member" in node:
        return read(node["member"])
    fields = {name: _load(part, read, records) for name, part in node["fields"].items()}
    return records[node["record"]](**fields) if "record" in node else fields


def _read_next(values: IO[bytes], about: list[Any]) -> object:
    kind, size, *layout = about
    content = values.read(size)
    if kind == "numpy":  # which takes no objects from a buffer
        return np.frombuffer(bytearray(content), _dtype(layout[0])).reshape(layout[1])
    return _as_kind(kind, content)


def _read_member(archive: zipfile.ZipFile, name: str) -> object:
    """Format 1 gave each value a member of its own."""
    kind, content = name.partition(".")[2], archive.read(name)
    if kind == "npy":
        return np.load(io.BytesIO(content), allow_pickle=False)
    return _as_kind(kind, content)


def _as_kind(kind: str, content: bytes) -> object:
    if kind == "bytes":
        return content
    table = pa.ipc.open_stream(content).read_all()
    return table if kind == "table" else table["values"].combine_chunks()
