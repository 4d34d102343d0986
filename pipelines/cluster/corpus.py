"""The stages of `FindTopics` on a cluster: a job for each, where that graph has a side input."""

from collections.abc import Sequence
from functools import partial

from pipelines.cluster.hand_over import HandOver
from pipelines.cluster.jobs import cluster_jobs, for_workers
from pipelines.corpus_job import CorpusJob
from transforms.corpus.assignments import AssignmentTally, ShardGroup, group_shards, merge_tallies
from transforms.corpus.beam import FindTopics, Fit
from transforms.corpus.model import Model
from transforms.corpus.pieces import shard_pieces
from transforms.corpus.plan import CorpusPlan, write_summary
from transforms.corpus.reading import SplitReader
from transforms.corpus.sample import draw_sample
from transforms.corpus.shards import Shard, write_shard
from transforms.corpus.survey import SurveyedSlice, plan_slices, survey_slice
from transforms.corpus.writing import write_table
from transforms.sources import Split


def find_on_cluster(job: CorpusJob, find: FindTopics) -> None:
    with cluster_jobs(job.runner, job.scratch) as jobs:
        plan = find.plan(jobs.hand_over.folder)
        stage = partial(_stage, job.reader, plan)
        staged = jobs.map("Read and tokenize", stage, for_workers(job.splits))
        shards = [shard for of_split in staged for shard in of_split]

        survey = partial(survey_slice, shards=shards, seed=plan.method.seed, scratch=plan.scratch)
        surveys = jobs.map("Find duplicates", survey, plan_slices(shards))

        if plan.given_model:
            plan.save(plan.load_given_model())
        else:
            models = jobs.map("Fit", partial(_fit, plan, shards, surveys), find.fits())
            plan.save(find.best_of(models))

        assign = partial(_assign, plan, surveys, job.folder, jobs.hand_over)
        tallies = jobs.map("Assign and write", assign, group_shards(shards))

    described = plan.describe(merge_tallies(tallies), surveys)
    for dataset, table in described.tables.items():
        write_table(table, job.folder, dataset)
    write_summary(described.summary, job.scratch)


def _stage(reader: SplitReader, plan: CorpusPlan, split: Split) -> list[Shard]:
    """Reading is no step of its own, since Dask would hold all that it gave."""
    pieces = (piece for table in reader.tables(split) for piece in shard_pieces(table, plan.kept))
    return [write_shard(rows, position, plan.text, plan.scratch) for rows, position in pieces]


def _fit(
    plan: CorpusPlan, shards: Sequence[Shard], surveys: Sequence[SurveyedSlice], fit: Fit
) -> Model:
    return fit(draw_sample(shards, surveys, plan.method.sample_limits()))


def _assign(
    plan: CorpusPlan,
    surveys: Sequence[SurveyedSlice],
    folder: str,
    hand_over: HandOver,
    group: ShardGroup,
) -> AssignmentTally:
    table, tally = plan.assign(group, surveys, plan.model_to_assign_by())
    hand_over.require_open()
    write_table(table, folder, "assignments")
    return tally
