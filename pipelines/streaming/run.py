"""A stream run from its options to its finished folder."""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from threading import Event
from typing import TYPE_CHECKING

import pyarrow as pa

from pipelines.local.position import InputPosition
from pipelines.local.unread import take_up_files
from pipelines.monitoring.news import Listener
from pipelines.streaming.choices import Choices, is_live
from pipelines.streaming.pace import choose_live_timeslot, choose_timeslot, describe_span
from pipelines.streaming.sorting import SortedInput
from transforms import files
from transforms.errors import UserError
from transforms.feedback import log
from transforms.output.datasets import complete_datasets, read_dataset
from transforms.output.folder import (
    CHECKPOINTS,
    SCRATCH,
    RunFolder,
    locked,
    new_run,
    output_folder,
    tidy,
)
from transforms.output.manifest import MANIFEST, Manifest, read_manifest, write_manifest
from transforms.output.replacing import NEW_RUN
from transforms.output.schemas import stream_schemas
from transforms.output.scratch import working_in
from transforms.sources import Split, nothing_usable, plan_splits
from transforms.sources.files.listing import list_files
from transforms.sources.files.splits import split_files
from transforms.sources.live.addresses import KAFKA, public_name, scheme_of

if TYPE_CHECKING:
    import apache_beam as beam

    from pipelines.cluster.jobs import Jobs
    from pipelines.cluster.steps import ClusterSteps
    from pipelines.local.checkpoint import Checkpoint
    from pipelines.local.starting import LocalStart
    from pipelines.local.steps import LocalSteps
    from pipelines.monitoring.webhook import Webhook
    from pipelines.runner import Runner
    from stateful.plan import Plan


@contextmanager
def stream_run(
    options: argparse.Namespace, stop: Event, listener: Listener | None
) -> Iterator["StreamRun"]:
    """Take the run's folder and sort its files. After the block, finish the folder."""
    _refuse_contradictions(options)
    on_cluster, webhook = _is_for_cluster(options), _webhook(options.webhook)
    inputs = list(map(public_name, options.input))
    choices, home = Choices.of(options), output_folder(options.output, "stream")
    with locked(home), working_in(home, alone=not on_cluster) as scratch, ExitStack() as undo:
        checkpoint, goes_on = None, is_live(options)
        if options.resume and (folder := _folder_to_resume(home, inputs)):
            manifest, checkpoint = _stored_run(folder.path)
            goes_on |= manifest.status == "finished"
            choices = choices.resuming(
                Choices(checkpoint.options if checkpoint else manifest.given)
            )
            manifest = replace(manifest, status="running")
        else:
            manifest = Manifest("stream", inputs, given=choices.given)
            folder = undo.enter_context(new_run(home, manifest, overwrite=options.overwrite))
        undo.callback(files.delete_tree, files.join(home, SCRATCH))
        run = StreamRun(
            options, folder, scratch, choices, manifest, checkpoint, stop, listener, webhook
        )
        run.prepare(undo, on_cluster)
        yield run
        run.finish()
        undo.close()
        tidy(folder.path)
        from transforms.report import write_report

        write_report(folder.path, recent=goes_on)


def _folder_to_resume(home: str, inputs: list[str]) -> RunFolder | None:
    """An unfinished --overwrite of the same input goes before the run that it was to replace."""
    new = files.join(home, NEW_RUN)
    if files.exists(files.join(new, MANIFEST)) and set(read_manifest(new).inputs) & set(inputs):
        log.info("Resuming the --overwrite. The old run stays until that has finished.")
        return RunFolder(home, new)
    if files.exists(files.join(home, MANIFEST)):
        return RunFolder(home, home)
    log.info(f"{home} holds no run to resume, so a new one begins.")
    return None


def _refuse_contradictions(options: argparse.Namespace) -> None:
    if options.resume and not options.output:
        raise UserError("--resume needs the run's folder. Give it with --output.")
    if options.resume and options.overwrite:
        raise UserError("--resume keeps a run and --overwrite replaces it. Give only one.")
    if is_live(options) and len(options.input) > 1:
        raise UserError("A pipe, a followed file, a topic or a WebSocket must be the only --input.")
    if options.kafka_properties and scheme_of(options.input[0]) != KAFKA:
        raise UserError("--kafka-properties is for --input kafka://HOST:PORT/TOPIC. Leave it out.")


def _webhook(given: str | None) -> "Webhook | None":
    if given is None:
        return None
    from pipelines.monitoring.webhook import Webhook

    return Webhook.of(given)


def _is_for_cluster(options: argparse.Namespace) -> bool:
    """Beam's options are looked at first, since they may say how to reach the run's folder."""
    if not options.beam:
        files.use_beam_options({})
        return False
    from pipelines.runner import Runner

    on_cluster = not Runner(options.beam).is_local
    if on_cluster and (options.resume or is_live(options)):
        raise UserError(
            "--resume and live feeds work on the local runner only. On a cluster, put "
            "topictide.DetectTopics behind an unbounded source."
        )
    if on_cluster and (options.json or options.webhook or options.retain):
        raise UserError("--json, --webhook and --retain work on the local runner only.")
    return on_cluster


def _stored_run(folder: str) -> tuple[Manifest, "Checkpoint | None"]:
    from pipelines.local.checkpoint import load_checkpoint

    manifest, checkpoint = read_manifest(folder), load_checkpoint(folder)
    if manifest.pipeline != "stream":
        raise UserError(f"{folder} holds a run of {manifest.pipeline}. Only stream can --resume.")
    if checkpoint is None and manifest.counts:
        raise UserError(f"{folder} has no {CHECKPOINTS}/ to resume from. Start a new run.")
    return manifest, checkpoint


@dataclass
class StreamRun:
    """`steps` has the graph's ends, which differ between this process and a cluster."""

    options: argparse.Namespace
    folder: RunFolder
    scratch: str
    choices: Choices
    manifest: Manifest
    checkpoint: "Checkpoint | None"
    stop: Event
    listener: Listener | None
    webhook: "Webhook | None"
    steps: "LocalSteps | ClusterSteps" = field(init=False)
    _jobs: "Jobs | None" = None

    @property
    def plan(self) -> "Plan":
        return self.choices.plan()

    def prepare(self, held: ExitStack, on_cluster: bool) -> None:
        """`held` keeps what the run needs until its end."""
        self.choices.settings  # noqa: B018 (refuses bad values before any reading)
        self.steps = self._cluster_steps(held) if on_cluster else self._local_steps()

    @contextmanager
    def pipeline(self) -> Iterator["beam.Pipeline"]:
        """A pipeline that runs to its end when the block does."""
        with self.steps.running(), (self._jobs or self._runner()).pipeline() as pipeline:
            yield pipeline

    def finish(self) -> None:
        complete_datasets(self.folder.path, stream_schemas(self.plan.with_terms, self.plan.kept))
        manifest = self.steps.counts().fill(self.manifest)
        unused = manifest.counts["rejected"] + manifest.counts["skipped"]
        if manifest.counts["read"] == unused and not (self.stop.is_set() or self.checkpoint):
            files.delete_tree(files.join(self.folder.path, CHECKPOINTS))
            raise nothing_usable(read_dataset(self.folder.path, "rejected"), manifest.skipped)
        status = "stopped" if self.stop.is_set() else "finished"
        health = read_manifest(self.folder.path).health if is_live(self.options) else {}
        write_manifest(self.folder.path, replace(manifest, status=status, health=health))
        if status == "finished":
            self.folder.take_over()

    def _runner(self) -> "Runner":
        from pipelines.runner import Runner

        return Runner(self.options.beam)

    def _cluster_steps(self, held: ExitStack) -> "ClusterSteps":
        from pipelines.cluster.jobs import cluster_jobs
        from pipelines.cluster.sorting import sort_on_cluster
        from pipelines.cluster.steps import ClusterSteps

        reading = self.choices.reading
        splits = plan_splits(self.options.input, reading)
        self._jobs = held.enter_context(cluster_jobs(self._runner(), self.scratch))
        if self.stop.is_set():  # from here on, a signal interrupts
            raise KeyboardInterrupt
        posts = sort_on_cluster(self._jobs, splits, reading)
        self._settle_choices(posts)
        return ClusterSteps(self._jobs, posts, self.plan, self.folder.path)

    def _local_steps(self) -> "LocalSteps":
        position = deepcopy(self.checkpoint.position) if self.checkpoint else InputPosition()
        splits = None
        if not is_live(self.options):
            found = list_files(self.options.input, timed=True)
            unread = take_up_files(position, found, self.manifest.inputs * bool(self.checkpoint))
            splits = split_files(unread, self.choices.reading)
        with ThreadPoolExecutor(1) as pool:
            # Sorting releases the GIL, and so overlaps with the slow imports of Beam and numba.
            sorting = None if splits is None else pool.submit(self._sorted, splits)
            from pipelines.local.starting import LocalStart
            from pipelines.streaming.first_run import load_kernels

            load_kernels(self.choices.text)
            posts = sorting.result() if sorting else None
        start = LocalStart(self, posts, position)
        self._settle_choices(posts or start)
        return start.steps()

    def _sorted(self, splits: list[Split]) -> SortedInput:
        posts = SortedInput.of(splits, self.choices.reading, self.scratch, self.stop)
        if splits:
            posts.require_posts()
        pa.default_memory_pool().release_unused()
        return posts

    def _settle_choices(self, source: "SortedInput | LocalStart") -> None:
        if not self.choices.has_timeslot:
            dividing = self.choices.given.get("reset_every")
            if isinstance(source, SortedInput):
                seconds, basis = choose_timeslot(source.times, source.count, dividing), "posts"
            else:
                seconds, basis = choose_live_timeslot(source.pace(), dividing), "first posts"
            log.info(
                f"Timeslot {describe_span(seconds)}, from the pace of the {basis}. "
                "Set another with --timeslot."
            )
            self.choices = self.choices.with_timeslot(seconds)
        settings, given = self.choices.as_settings(), self.choices.given
        inputs = list(dict.fromkeys([*self.manifest.inputs, *map(public_name, self.options.input)]))
        self.manifest = replace(self.manifest, inputs=inputs, settings=settings, given=given)
