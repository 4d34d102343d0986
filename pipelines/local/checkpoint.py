"""What `--resume` needs: the agents, the place in the input, and how much output is final."""

import zipfile
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.local.growing import FinalExtent
from pipelines.local.position import InputPosition
from stateful import snapshot
from stateful.partitions import Partition
from stateful.posts import BEGINNING
from stateful.timing.clock import Clock
from stateful.timing.spans import no_spans
from transforms import files
from transforms.errors import UserError
from transforms.output.folder import CHECKPOINTS


@dataclass
class Checkpoint:
    options: dict[str, Any]
    clock: Clock
    position: InputPosition = field(default_factory=InputPosition)
    detectors: dict[Partition, bytes] = field(default_factory=dict)
    extents: dict[str, FinalExtent] = field(default_factory=dict)  # of each dataset
    counts: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    late: int = 0
    part_dates: NDArray[np.int64] = field(default_factory=no_spans)  # of closed assignments/
    expired: NDArray[np.int64] = field(default_factory=no_spans)  # the times that --retain cleared


def _path(folder: str) -> str:
    return files.join(folder, CHECKPOINTS, "checkpoint.zip")


def save_checkpoint(folder: str, checkpoint: Checkpoint) -> None:
    stored = vars(checkpoint) | {
        "clock": vars(checkpoint.clock),
        "position": asdict(checkpoint.position),
        "detectors": list(checkpoint.detectors.items()),
    }
    files.write_atomically(_path(folder), snapshot.encode(stored))


def load_checkpoint(folder: str) -> Checkpoint | None:
    if not files.exists(_path(folder)):
        return None
    content = files.read_bytes(_path(folder))
    try:
        stored = snapshot.decode(content)
        if "part" in stored:
            stored = _from_format_1(stored)
        stored["clock"] = Clock(**stored["clock"])
        stored["position"] = InputPosition(**stored["position"])
        stored["detectors"] = {Partition(*name): state for name, state in stored["detectors"]}
        stored["extents"] = {name: FinalExtent(*pair) for name, pair in stored["extents"].items()}
        return Checkpoint(**stored)
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError):
        raise UserError(
            f"The checkpoint {_path(folder)} is damaged. Restore it, or start a new run."
        ) from None


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It did not note which slots had posts, and had one number for the parts of all datasets."""
    time, part, rows = stored["clock"]["time"], stored.pop("part"), stored.pop("part_rows")
    used = np.array([[BEGINNING, time + 1]])
    clock = {"lateness": 0, "slot": 1, "period": 1, "time": time, "used": used, "dated": used}
    stored["position"].pop("last_post", None)
    names = ("topics", "assignments", "merges", "rejected")
    return stored | {"clock": clock, "extents": {name: (part, rows.get(name, 0)) for name in names}}
