"""The three pipelines as functions. Each keyword is the command's option of that name."""

from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import partial
from numbers import Real
from threading import Event
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa

import pipelines.lda
import pipelines.mfw
import pipelines.stream
from pipelines.monitoring.news import News
from stateful.settings import as_watches
from topictide.calls import call
from topictide.results import CorpusResult, StreamResult
from topictide.tables import Data, Location

Duration: TypeAlias = str | float | timedelta | np.timedelta64

_DURATIONS = ("timeslot", "window", "comm_int", "allowed_lateness", "reset_every", "retain")


def stream(
    data: Data,
    *,
    timeslot: Duration | None = None,
    topics: int | None = None,
    keywords: int | None = None,
    rank_by: Literal["burst", "size"] | None = None,
    preset: str | None = None,
    id_field: str | None = None,
    text_field: str | Iterable[str] | None = None,
    author_field: str | None = None,
    keep: str | Iterable[str] | None = None,
    time_field: str | None = None,
    key_field: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    encoding: str | None = None,
    language: str | None = None,
    stopwords: Location | Iterable[str] | None = None,
    arabic_stemmer: str | None = None,
    window: Duration | None = None,
    comm_int: Duration | None = None,
    assign_radius: float | None = None,
    outlier_threshold: float | None = None,
    fading_rate: float | None = None,
    min_weight: float | None = None,
    init_agents: int | None = None,
    init_agent_cap: int | None = None,
    alert_posts: int | None = None,
    watch: Mapping[str, str | Iterable[str]] | None = None,
    webhook: Location | None = None,
    kafka_properties: Location | None = None,
    follow: bool = False,
    resume: bool = False,
    retain: Duration | None = None,
    allowed_lateness: Duration | None = None,
    reset_every: Duration | None = None,
    seed: int | None = None,
    output: Location | None = None,
    overwrite: bool = False,
    with_terms: bool = False,
    beam: Iterable[str] = (),
    stop: Event | None = None,
    on_topics: Callable[[pa.Table], None] | None = None,
    on_alerts: Callable[[pa.Table], None] | None = None,
) -> StreamResult:
    """Find the topics of each timeslot in posts, by ComStreamClust.

        result = topictide.stream("tweets.jsonl", timeslot="1h")

    `data` is a path, several, a DataFrame or an Arrow table, with a text and a time for each post.
    It may also be a live feed's `wss://` or `kafka://` address. A duration is a timedelta, a number
    of seconds or a string such as "5m". `stopwords` is a list or a file. With no `output`, the
    run's folder is temporary. `on_topics` gets the topics of slots as they close, and `on_alerts`
    the new alerts. Setting `stop` ends the run cleanly, which is how to end a live feed.
    `topictide stream --help` explains the other keywords, and the defaults that None stands for.
    """
    options = dict(locals())
    del options["data"], options["stop"], options["on_topics"], options["on_alerts"]
    options |= {name: _written(options[name]) for name in _DURATIONS}
    options["watch"] = [f"{name}={words}" for name, words in as_watches(watch)] or None
    run = partial(pipelines.stream.run, stop=stop, listener=partial(_tell, on_alerts, on_topics))
    return call(pipelines.stream.build_parser(), run, data, options, StreamResult)


def lda(
    data: Data,
    *,
    topics: int | Iterable[int] | None = None,
    iterations: int | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    min_support: float | None = None,
    max_support: float | None = None,
    holdout: float | None = None,
    preset: str | None = None,
    model: Location | None = None,
    assign_all: bool = False,
    by: str | None = None,
    id_field: str | None = None,
    text_field: str | Iterable[str] | None = None,
    author_field: str | None = None,
    keep: str | Iterable[str] | None = None,
    encoding: str | None = None,
    language: str | None = None,
    stopwords: Location | Iterable[str] | None = None,
    arabic_stemmer: str | None = None,
    seed: int | None = None,
    output: Location | None = None,
    overwrite: bool = False,
    with_terms: bool = False,
    beam: Iterable[str] = (),
) -> CorpusResult:
    """Find the topics of a corpus by LDA, and label each by its frequent itemsets.

    `data` is a path, several, a DataFrame or an Arrow table. `stopwords` is a list or a file.
    `model` is an earlier result or its folder. With no `output`, the run's folder is temporary.
    `topics` may be several numbers, such as [10, 20, 40], of which the best is kept. `by` names a
    column of groups or dates, and the result's `shares` then has each topic's share of each.
    `Lda` explains the method and its settings, and `topictide lda --help` the other keywords. None
    stands for the default. A mistake in the input or the keywords raises `UserError`.

    >>> import topictide
    >>> texts = ["river flood warning"] * 12 + ["cup final goal"] * 8
    >>> result = topictide.lda({"text": texts}, topics=2)
    >>> result.topics.select(["label", "size"]).to_pylist()
    [{'label': 'river flood warning', 'size': 12}, {'label': 'cup final goal', 'size': 8}]
    """
    options = dict(locals())
    del options["data"]
    return call(pipelines.lda.build_parser(), pipelines.lda.run, data, options, CorpusResult)


def mfw(
    data: Data,
    *,
    topics: int | None = None,
    subtopics: int | None = None,
    min_support: float | None = None,
    max_length: int | None = None,
    similarity: str | None = None,
    preset: str | None = None,
    model: Location | None = None,
    assign_all: bool = False,
    by: str | None = None,
    id_field: str | None = None,
    text_field: str | Iterable[str] | None = None,
    author_field: str | None = None,
    keep: str | Iterable[str] | None = None,
    encoding: str | None = None,
    language: str | None = None,
    stopwords: Location | Iterable[str] | None = None,
    arabic_stemmer: str | None = None,
    seed: int | None = None,
    output: Location | None = None,
    overwrite: bool = False,
    with_terms: bool = False,
    beam: Iterable[str] = (),
) -> CorpusResult:
    """Cluster documents, and label each cluster by its maximal frequent wordsets.

    The keywords that `lda` also has work as they do there. `Mfw` explains the method and its
    settings, and `topictide mfw --help` the other keywords. None stands for the default.

    >>> import topictide
    >>> texts = ["river flood warning"] * 12 + ["cup final goal"] * 8
    >>> result = topictide.mfw({"text": texts}, topics=2)
    >>> result.topics.select(["label", "size"]).to_pylist()
    [{'label': 'river flood warning', 'size': 12}, {'label': 'cup final goal', 'size': 8}]
    """
    options = dict(locals())
    del options["data"]
    return call(pipelines.mfw.build_parser(), pipelines.mfw.run, data, options, CorpusResult)


def _tell(
    on_alerts: Callable[[pa.Table], None] | None,
    on_topics: Callable[[pa.Table], None] | None,
    news: News,
) -> None:
    for callback, rows in ((on_alerts, news.alerts), (on_topics, news.topics)):
        if callback and rows:
            callback(rows)


def _written(duration: object) -> object:
    """A duration as the command line takes it. Anything else is left for the parser to refuse."""
    if isinstance(duration, np.timedelta64):
        duration = duration / np.timedelta64(1, "s")
    elif isinstance(duration, timedelta):
        duration = duration.total_seconds()
    is_number = isinstance(duration, Real) and not isinstance(duration, bool)
    return f"{duration:.3f}s" if is_number else duration
