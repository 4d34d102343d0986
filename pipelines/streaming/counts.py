"""Add up what became of a stream's records, for `run.json`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa

from stateful.detector import REASONS, DetectedRows, assignments_schema
from stateful.posts import BEGINNING
from transforms.corpus.survey import shared_id_warning
from transforms.feedback import log
from transforms.output import schemas
from transforms.output.manifest import Manifest

_OUTCOMES = ("clustered", *filter(None, REASONS), "rejected", "skipped")


def stream_schemas(with_terms: bool, kept: Iterable[str] = ()) -> dict[str, pa.Schema]:
    return {
        "topics": schemas.STREAM_TOPICS,
        "assignments": assignments_schema(with_terms, kept),
        "merges": schemas.MERGES,
        "rejected": schemas.REJECTED,
    }


@dataclass
class RunCounts:
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    tuned: dict[str, float | None] = field(
        default_factory=dict
    )  # as the last slot's largest key had it
    _latest: tuple[int, int, str] = (BEGINNING, 0, "")

    def add_rows(self, rows: DetectedRows) -> None:
        if rows.assignments:
            for row in rows.assignments["reason"].value_counts().to_pylist():
                self.outcomes[row["values"] or "clustered"] += row["counts"]
        if rows.shared_id is not None and not self.warnings:
            self.warnings.append(shared_id_warning(rows.shared_id))
            log.warning(self.warnings[0])
        if rows.topics:
            self._latest = max(self._latest, _recency(rows.topics))
            if self._latest == _recency(rows.topics):
                self.tuned = rows.tuned

    def add_unused(self, rejected: int, skipped: Mapping[str, int]) -> None:
        self.outcomes.update(rejected=rejected, skipped=sum(skipped.values()))
        self.skipped.update(skipped)

    def fill(self, manifest: Manifest) -> Manifest:
        return replace(
            manifest,
            settings=manifest.settings | self.tuned,
            counts={"read": self.outcomes.total()}
            | {name: self.outcomes[name] for name in _OUTCOMES},
            skipped=dict(sorted(self.skipped.items())),
            warnings=self.warnings,
        )


def _recency(topics: pa.Table) -> tuple[int, int, str]:
    last = {name: topics[name][-1] for name in ("slot_end", "slot_posts", "key")}
    return last["slot_end"].value, last["slot_posts"].as_py(), last["key"].as_py() or ""
