"""Turn state into bytes and back, for Beam's state and for checkpoints. Nothing is pickled.

A snapshot is a zip archive, which checksums its members: a tree of JSON, with each NumPy array and
Arrow table in a member of its own. Field names are part of the format: to rename one, raise
`SNAPSHOT_VERSION` and migrate.
"""

import dataclasses
import io
import json
import zipfile
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from stateful.agents.agent_set import AgentSet
from stateful.agents.engine import Engine
from stateful.agents.index import Index
from stateful.books import Books
from stateful.clock import Clock
from stateful.detector import TopicDetector
from stateful.memory.bags import Bags
from stateful.memory.held import HeldPosts
from stateful.memory.past import Past
from stateful.memory.repeats import Repeats
from stateful.memory.texts import PostTexts
from stateful.memory.vocabulary import Vocabulary
from stateful.overtaking import SpareClock
from stateful.plan import Plan
from stateful.posts import Posts
from stateful.ranking.slots import Slot
from stateful.settings import Settings
from stateful.state import PartitionState
from stateful.stories.chronicle import Chronicle, Lives
from stateful.stories.mixture import Mixture
from stateful.stories.model import StoryModel
from stateful.stories.watching import Watcher
from stateful.waiting import WaitingRoom
from transforms.errors import UserError
from transforms.numbering import Numbering
from transforms.text import TextOptions, Tokens

SNAPSHOT_VERSION = 2
_TREE = "state.json"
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
        tree = {"format_version": SNAPSHOT_VERSION, "state": _store(state, archive)}
        archive.writestr(_TREE, json.dumps(tree))
    return encoded.getvalue()


def decode(encoded: bytes, records: Records = RECORDS) -> Any:
    """`records` makes each stored record from its fields."""
    with zipfile.ZipFile(io.BytesIO(encoded)) as archive:
        tree = json.loads(archive.read(_TREE))
        if tree["format_version"] > SNAPSHOT_VERSION:
            raise UserError("The checkpoint is from a later topictide. Upgrade to resume it.")
        return _load(tree["state"], archive, records)


def _store(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, np.ndarray | pa.Table | pa.Array | bytes):
        return {"member": _store_member(value, archive)}
    if type(value).__name__ in RECORDS:
        fields = {name: _store(part, archive) for name, part in _fields(value).items()}
        return {"record": type(value).__name__, "fields": fields}
    if isinstance(value, dict):
        return {"fields": {name: _store(part, archive) for name, part in value.items()}}
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, list | tuple):
        return [_store(part, archive) for part in value]
    return value


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, Numbering):
        return {"keys": record.keys}
    if isinstance(record, Index):
        record = record._replace(postings=record.postings[: record.totals[0]["postings"]])
    if isinstance(record, tuple):
        return dict(zip(record._fields, record, strict=True))  # type: ignore[attr-defined]
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def _store_member(value: Any, archive: zipfile.ZipFile) -> str:
    kinds = {np.ndarray: "npy", pa.Table: "table", bytes: "bytes"}
    name = f"{len(archive.filelist)}.{kinds.get(type(value), 'array')}"
    with archive.open(name, "w", force_zip64=True) as member:
        if isinstance(value, bytes):
            member.write(value)
        elif isinstance(value, np.ndarray):
            np.save(member, value, allow_pickle=False)
        else:
            table = value if isinstance(value, pa.Table) else pa.table({"values": value})
            with pa.ipc.new_stream(member, table.schema) as writer:
                writer.write_table(table)
    return name


def _load(node: Any, archive: zipfile.ZipFile, records: Records) -> Any:
    if isinstance(node, list):
        return [_load(part, archive, records) for part in node]
    if not isinstance(node, dict):
        return node
    if "member" in node:
        return _load_member(node["member"], archive.read(node["member"]))
    fields = {name: _load(part, archive, records) for name, part in node["fields"].items()}
    return records[node["record"]](**fields) if "record" in node else fields


def _load_member(name: str, content: bytes) -> Any:
    if name.endswith(".bytes"):
        return content
    if name.endswith(".npy"):
        return np.load(io.BytesIO(content), allow_pickle=False)
    table = pa.ipc.open_stream(content).read_all()
    return table if name.endswith(".table") else table["values"].combine_chunks()
