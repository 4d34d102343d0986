"""What `--resume` needs: the agents, the place in the input, and how much output is final."""

import zipfile
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from pipelines.local.growing import FinalExtent
from stateful import snapshot
from stateful.clock import Clock
from stateful.partitions import Partition
from stateful.posts import BEGINNING
from transforms import files
from transforms.errors import UserError
from transforms.output.folder import CHECKPOINTS


@dataclass
class InputPosition:
    """How much of the present input has been taken, and which files were finished before it."""

    source: list[str] = field(default_factory=list)  # fingerprints of files, or of a first post
    rows: int = 0
    last_post: str | None = None  # the fingerprint of the last of those
    rejected: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    followed: dict[str, Any] | None = None  # the place in a growing file
    finished_files: list[str] = field(default_factory=list)
    unfinished_files: list[str] = field(default_factory=list)  # their paths

    def unread(self, fingerprints: dict[str, str]) -> dict[str, str]:
        """Of some paths and their fingerprints, those that have not been read to the end."""
        left = {
            path: mark for path, mark in fingerprints.items() if mark not in self.finished_files
        }
        if self.unfinished_files and sorted(left.values()) != self.source:
            raise UserError(
                f"The run stopped part-way through {', '.join(self.unfinished_files[:3])}. Resume "
                "it with the same input, unchanged, before you give it another."
            )
        return left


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
        if "lag" in (clock := stored["clock"]):  # format 1 did not note which slots had posts
            used = np.array([[BEGINNING, clock["time"] + 1]])
            clock = {"lateness": 0, "slot": 1, "period": 1, "time": clock["time"], "used": used}
        stored["clock"] = Clock(**clock)
        stored["position"] = InputPosition(**stored["position"])
        stored["detectors"] = {Partition(*name): state for name, state in stored["detectors"]}
        if "part" in stored:  # format 1 had one number for the parts of all datasets
            part, rows = stored.pop("part"), stored.pop("part_rows")
            names = ("topics", "assignments", "merges", "rejected")
            stored["extents"] = {name: (part, rows.get(name, 0)) for name in names}
        stored["extents"] = {name: FinalExtent(*pair) for name, pair in stored["extents"].items()}
        return Checkpoint(**stored)
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError):
        raise UserError(
            f"The checkpoint {_path(folder)} is damaged. Restore it, or start a new run."
        ) from None
