"""Make a stored run of format 1 ready to resume. Each step can be repeated after a crash."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pipelines.local.checkpoint import Checkpoint
from stateful.migration import migrated
from stateful.partitions import Partition
from stateful.plan import Plan
from transforms import files
from transforms.output import schemas
from transforms.output.datasets import part_path, read_part, upgrade_parts


def upgraded_states(folder: str, checkpoint: Checkpoint, plan: Plan) -> dict[Partition, bytes]:
    """Each partition's snapshot in today's format. The run's datasets get today's columns."""
    if "stories" in checkpoint.extents or not checkpoint.extents:
        return checkpoint.detectors

    def written(topics: NDArray[np.int64]) -> pa.Table:
        last, rows = checkpoint.extents["assignments"]
        parts = [schemas.stream_assignments(plan.with_terms).empty_table()]
        for number in range(last + 1):
            if files.exists(path := part_path(folder, "assignments", f"{number:06}")):
                part = read_part(path)[: rows if number == last else None]
                parts.append(part.filter(pc.is_in(part["topic_id"], pa.array(topics))))
        return pa.concat_tables(parts)

    states = {name: migrated(state, plan, written) for name, state in checkpoint.detectors.items()}
    for dataset in checkpoint.extents:
        upgrade_parts(folder, dataset)
    return states
