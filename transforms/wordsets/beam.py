"""Clustering by maximal frequent wordsets, for a Beam pipeline."""

from collections.abc import Iterable

from transforms.corpus.beam import FindTopics
from transforms.text import TextOptions
from transforms.wordsets.method import Mfw


class ClusterByWordsets(FindTopics):
    """Cluster a PCollection of documents, and label each cluster by its wordsets.

    The input is bounded, and its elements are dicts or Arrow tables with `id` and `text`. The
    output is a `Found`. One worker clusters a sample, by the method that `Mfw` describes, which
    builds on Salman and Khafaji (2024). Tokenizing and assigning are spread over all.

    Args:
        method: the settings, such as the number of clusters. The default is `Mfw()`.
        text: a `TextOptions`, for the language, stop words and stemming.
        model: the folder of a saved model to assign with. Nothing is trained, and the model's own
            settings are used.
        assign_all: with `model`, give a topic even to documents that are unlike its corpus.
        save_to: a folder to save the model in.
        with_terms: add each document's terms to the assignments.
        keep: further fields to carry into the assignments, as strings. `author` and `link` always
            are. One that has the name of an output column becomes `input_NAME`.
        by: a field, such as `party` or `published:year`, by whose values `shares` is given.
        scratch: a folder that all workers reach, where documents wait between steps. The default
            is Beam's `--temp_location`, or else this machine's temporary folder.

    >>> import apache_beam as beam
    >>> from apache_beam.runners.portability.fn_api_runner import FnApiRunner
    >>> from topictide import ClusterByWordsets, Mfw
    >>> texts = ["river flood warning"] * 12 + ["cup final goal"] * 8
    >>> rows = [{"id": number, "text": text} for number, text in enumerate(texts)]
    >>> def show(topics):
    ...     for topic in topics.to_pylist():
    ...         print(topic["size"], sorted(topic["keywords"]))
    >>> with beam.Pipeline(FnApiRunner()) as pipeline:
    ...     found = pipeline | beam.Create(rows) | ClusterByWordsets(Mfw(topics=2))
    ...     _ = found.topics | beam.Map(show)
    12 ['flood', 'river', 'warning']
    8 ['cup', 'final', 'goal']
    """

    def __init__(
        self,
        method: Mfw | None = None,
        *,
        text: TextOptions | None = None,
        model: str | None = None,
        assign_all: bool = False,
        save_to: str | None = None,
        with_terms: bool = False,
        keep: Iterable[str] = (),
        by: str | None = None,
        scratch: str | None = None,
    ) -> None:
        super().__init__(
            method or Mfw(),
            text=text,
            model=model,
            assign_all=assign_all,
            save_to=save_to,
            with_terms=with_terms,
            keep=keep,
            by=by,
            scratch=scratch,
        )
