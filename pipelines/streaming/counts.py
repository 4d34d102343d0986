"""Add up what became of a stream's records, for `run.json`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from stateful.posts import BEGINNING
from stateful.results.rows import REASONS, DetectedRows
from transforms.corpus.survey import shared_id_warning
from transforms.feedback import log
from transforms.output.manifest import Manifest

_OUTCOMES = ("clustered", *filter(None, REASONS), "rejected", "skipped")
_MOST_WARNINGS = 100
_LATE_WARNING = (
    "Some posts came after their slot had closed, so its ranks in topics/ lack them. They are "
    "clustered, marked `late`, and counted in their own slots in timeline/ and stories/. For full "
    "ranks, raise --allowed-lateness, or start a new run on files, which are sorted first."
)


@dataclass
class RunCounts:
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    late: int = 0  # among the clustered
    # As the last slot's largest key had it.
    tuned: dict[str, float | None] = field(default_factory=dict)
    _latest: tuple[int, int, str] = (BEGINNING, 0, "")
    is_quiet: bool = False  # on a worker, whose launcher gives the warnings

    def add(self, other: "RunCounts") -> None:
        """Take in the counts of other agent sets."""
        self.outcomes.update(other.outcomes)
        self.late += other.late
        for warning in other.warnings:
            self.warn(warning)
        if other._latest > self._latest:
            self._latest, self.tuned = other._latest, other.tuned

    def add_rows(self, rows: DetectedRows) -> None:
        if assignments := rows.tables.get("assignments"):
            for row in assignments["reason"].value_counts().to_pylist():
                self.outcomes[row["values"] or "clustered"] += row["counts"]
            self.late += pc.sum(assignments["late"]).as_py()
        if rows.shared_id is not None:
            self.warn(shared_id_warning(rows.shared_id))
        if self.late:
            self.warn(_LATE_WARNING)
        if topics := rows.tables.get("topics"):
            self._latest = max(self._latest, _recency(topics))
            if self._latest == _recency(topics):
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
            metrics=manifest.metrics | {"late_posts": self.late},
            warnings=list(self.warnings),
        )

    def note_loss(self, warning: str) -> None:
        """Each loss is a warning of its own."""
        self.warnings += [warning] if len(self.warnings) < _MOST_WARNINGS else []
        log.warning(warning)

    def warn(self, warning: str) -> None:
        """Once for each kind, which its opening words tell."""
        if warning[:20] not in (had[:20] for had in self.warnings):
            self.warnings.append(warning)
            if not self.is_quiet:
                log.warning(warning)


def _recency(topics: pa.Table) -> tuple[int, int, str]:
    last = {name: topics[name][-1] for name in ("slot_end", "slot_posts", "key")}
    return last["slot_end"].value, last["slot_posts"].as_py(), last["key"].as_py() or ""
