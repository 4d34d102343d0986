"""Give a dataset of format 1 the columns that it lacks, so that every run reads alike."""

import pyarrow as pa
import pyarrow.compute as pc

from transforms.output import schemas


def with_new_columns(table: pa.Table, dataset: str) -> pa.Table:
    names, added = table.column_names, {}
    if dataset == "topics" and "slot_start" in names:
        label = pc.binary_join(pc.list_slice(table["keywords"], 0, 3), ", ")
        added, schema = {"label": label}, schemas.STREAM_TOPICS
    elif dataset == "assignments" and "created_at" in names:
        # A topic was an agent, and a post that came too late was not clustered.
        late = pc.equal(table["reason"], "late").fill_null(False)
        added = {"agent_id": table["topic_id"], "late": late}
        schema = schemas.stream_assignments("terms" in names)
    elif dataset == "assignments":
        schema = schemas.with_carried(table.schema)
    else:
        return table
    known = added | dict(zip(names, table.columns, strict=True))
    columns = [known.get(field.name, pa.nulls(len(table), field.type)) for field in schema]
    return pa.table(columns, schema=schema)
