"""The Beam step that writes what was found in a corpus to a run's folder."""

import json

import apache_beam as beam
import pyarrow as pa

from transforms import files
from transforms.corpus.beam import Found
from transforms.corpus.plan import CorpusSummary
from transforms.corpus.shards import POSITION
from transforms.output.datasets import write_part


class WriteFound(beam.PTransform):
    """Write each dataset as Parquet, and the summary for `read_summary`."""

    def __init__(self, folder: str, scratch: str) -> None:
        super().__init__()
        self._folder, self._scratch = folder, scratch

    def expand(self, found: Found) -> beam.pvalue.PDone:
        found.topics | "Topics" >> beam.Map(write_table, self._folder, "topics")
        found.subtopics | "Sub-topics" >> beam.Map(write_table, self._folder, "subtopics")
        found.itemsets | "Itemsets" >> beam.Map(write_table, self._folder, "itemsets")
        found.assignments | "Assignments" >> beam.Map(write_table, self._folder, "assignments")
        found.summary | "Summary" >> beam.Map(write_summary, self._scratch)
        return beam.pvalue.PDone(found.summary.pipeline)


def read_summary(scratch: str) -> CorpusSummary:
    """The summary of a pipeline that has run, until its folder is tidied."""
    return json.loads(files.read_bytes(_summary_path(scratch)))


def write_table(table: pa.Table, folder: str, dataset: str) -> None:
    write_part(folder, dataset, (table.schema.metadata or {}).get(POSITION, b"0").decode(), table)


def write_summary(summary: CorpusSummary, scratch: str) -> None:
    files.write_atomically(_summary_path(scratch), json.dumps(summary).encode(), durable=False)


def _summary_path(scratch: str) -> str:
    return files.join(scratch, "summary.json")
