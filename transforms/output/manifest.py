"""`run.json`: what a run was asked to do, and what came of it."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from transforms import files
from transforms.errors import UserError
from transforms.output.replacing import finish_replacing
from transforms.output.schemas import FORMAT_VERSION
from transforms.version import VERSION

MANIFEST = "run.json"


@dataclass
class Manifest:
    """`counts` has `read`, and the outcomes that add up to it: `clustered`, each `reason` of
    assignments/, `rejected` and `skipped`. `skipped` breaks the last of them down by kind."""

    pipeline: str
    inputs: list[str]
    status: str = "running"  # then "finished", or "stopped" by a signal
    settings: dict[str, Any] = field(default_factory=dict)
    given: dict[str, Any] = field(default_factory=dict)  # the options that --resume inherits
    counts: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    health: dict[str, float | str | None] = field(default_factory=dict)  # of a live run


def write_manifest(folder: str, manifest: Manifest) -> None:
    content = {"format_version": FORMAT_VERSION, "topictide": VERSION, **asdict(manifest)}
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    files.write_atomically(files.join(folder, MANIFEST), text.encode(errors="backslashreplace"))


def read_manifest(folder: str) -> Manifest:
    path = files.join(folder, MANIFEST)
    if not files.exists(path):
        finish_replacing(folder)  # in case an --overwrite was killed in its last moment
    if not files.exists(path):
        raise UserError(f"{folder} has no {MANIFEST}. Give the --output folder of a run.")
    try:
        content = json.loads(files.read_bytes(path))
        if content["format_version"] > FORMAT_VERSION:
            raise UserError(f"{folder} is from topictide {content['topictide']}. Upgrade to it.")
        known = (column.name for column in fields(Manifest))
        return Manifest(**{name: content[name] for name in known if name in content})
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged or not topictide's. Give another folder.") from None
