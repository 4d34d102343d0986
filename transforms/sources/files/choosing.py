"""Which of a folder's files are the data, and whether each is a document or holds records."""

import json
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from transforms import files
from transforms.errors import UserError
from transforms.feedback import log
from transforms.output.manifest import MANIFEST
from transforms.sources.files.formats import HEAD_BYTES, Holds, what_it_holds
from transforms.sources.files.stored import JSON_ENDINGS, TABLE_ENDINGS, File, ending, first_bytes
from transforms.sources.platforms.x_archive import POST_FILES

_RECORD_ENDINGS = (
    *(*JSON_ENDINGS, *TABLE_ENDINGS, ".parquet", ".pq"),
    *(".xlsx", ".xlsm", ".xls", ".ods", ".ris", ".nbib"),
)
# These say nothing of the content: that of RC_2020-01.zst, of 51060, of posts.2024-05-18.
_SILENT_ENDING = re.compile(r"(\.txt|\.log|\.dat|\.out|\.[^a-z]*)?")
# Hidden files, Office's lock files, and what Spark, Hadoop and macOS leave beside the data.
_CLUTTER = re.compile(r"(^|/)(\.|~\$|_(SUCCESS|temporary|metadata|common_metadata|_MACOSX)\b)")
_NOTES = re.compile(r"(?i)/(readme|licen[cs]e|copying)$")
_RUN_AT_WORK = re.compile(r"(.*?)/(_scratch|_checkpoint|_replaced)/")
_RUN_FILES = re.compile(r"run\.json|report\.html|[^/]+/part-[^/]+\.parquet|(model|_\w+)/.+")
_SAMPLED_FILES = 20
_BARE_MAJORITY = 10  # or a Makefile and a Dockerfile would outvote the data beside them


def outside_runs(paths: Sequence[str], root: str = "") -> list[str]:
    """Leave out the folders of topictide's runs. Where `root` is one, only what the run wrote."""
    runs = {posixpath.dirname(path) for path in paths if is_manifest(path)}
    locked = {posixpath.dirname(path) for path in paths if path.endswith("/.lock")}
    runs |= locked & {found[1] for path in paths if locked and (found := _RUN_AT_WORK.match(path))}
    if not runs:
        return list(paths)
    root = root.rstrip("/")
    inside = tuple(f"{run}/" for run in runs - {root})
    kept = [path for path in paths if not path.startswith(inside)]
    if root in runs:
        kept = [path for path in kept if not _RUN_FILES.fullmatch(path[len(root) + 1 :])]
    return kept


def is_manifest(path: str) -> bool:
    if posixpath.basename(path) == MANIFEST:
        with suppress(OSError, ValueError, TypeError, RecursionError):
            return {"topictide", "format_version"} <= set(json.loads(files.read_bytes(path)))
    return False


def data_among(members: Sequence[File], folder: str, *, timed: bool) -> list[File]:
    """A folder holds either records or documents: a README beside a table is not data."""
    members = [file for file in members if not _CLUTTER.search(file.path[len(folder) :])]
    chosen = [file for file in members if POST_FILES.search(file.path)]
    if not chosen:
        unsure = [file for file in members if is_unsure(file) and not _NOTES.search(file.path)]
        held = dict(zip(unsure, contents_of(unsure), strict=True))
        records = [
            file
            for file in members
            if ending(file.path) in _RECORD_ENDINGS or held.get(file) is Holds.RECORDS
        ]
        readable = [file for file in unsure if held[file] is not Holds.OTHER]
        suffixed = [file for file in readable if ending(file.path) == ".txt"]
        bare = _bare(readable) if len(_bare(readable)) > _BARE_MAJORITY * len(records) else []
        texts = max(suffixed, bare, key=len)
        # Among documents, one that looks like a table is a document too.
        if not timed and sum(held[file] is Holds.TEXT for file in texts) > len(records):
            chosen = [replace(file, is_document=True) for file in texts]
        else:
            chosen = records or texts or [file for file in members if is_archive(file)]
    if not chosen:
        raise UserError(
            f"{folder} holds no JSON, CSV, TSV, Parquet, xlsx or text file outside the folders of "
            "runs. Name other files with a glob."
        )
    if left_out := sorted({file.path for file in members} - {file.path for file in chosen}):
        log.info(f"Files of other kinds left out: {len(left_out):,}, such as {left_out[0]}.")
    return chosen


def with_documents_marked(named: Sequence[File]) -> list[File]:
    """Of several files that were named, those of text are a document each, or else all records."""
    unsure = [file for file in named if is_unsure(file)]
    held = contents_of(unsure)
    documents = set(unsure) if held.count(Holds.TEXT) > held.count(Holds.RECORDS) else set()
    return [replace(file, is_document=file in documents) for file in named]


def contents_of(unsure: Sequence[File]) -> list[Holds]:
    """If a sample is all text, the others are not opened: there may be a million."""

    def look_at(some: Sequence[File]) -> list[Holds]:
        heads = first_bytes(some, HEAD_BYTES)
        return [what_it_holds(head, file.path) for head, file in zip(heads, some, strict=True)]

    sample = unsure[:: 1 + len(unsure) // _SAMPLED_FILES]
    if len(sample) < len(unsure) and set(look_at(sample)) == {Holds.TEXT}:
        return [Holds.TEXT] * len(unsure)
    return look_at(unsure)


def is_unsure(file: File) -> bool:
    return bool(_SILENT_ENDING.fullmatch(ending(file.path)))


def is_archive(file: File) -> bool:
    return file.path.lower().endswith(".zip") and not file.archive


def _bare(texts: Sequence[File]) -> list[File]:
    return [file for file in texts if not any(map(str.isalpha, ending(file.path)))]
