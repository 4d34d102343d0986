"""LDA with itemsets, for a Beam pipeline."""

from collections.abc import Iterable, Sequence
from functools import partial

from transforms.corpus.beam import FindTopics, Fit
from transforms.corpus.model import Model
from transforms.lda.comparison import keep_best
from transforms.lda.method import Lda
from transforms.text import TextOptions


class FindLdaTopics(FindTopics):
    """Find LDA topics in a PCollection of documents, and label them by frequent itemsets.

    The input is bounded, and its elements are dicts or Arrow tables with `id` and `text`. The
    output is a `Found`. One worker trains on a sample, by the method that `Lda` describes, or one
    for each number of topics that is compared. Tokenizing and assigning are spread over all.

    Args:
        method: the settings, such as the number of topics. The default is `Lda()`.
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
    >>> from topictide import FindLdaTopics, Lda
    >>> texts = ["river flood warning"] * 12 + ["cup final goal"] * 8
    >>> rows = [{"id": number, "text": text} for number, text in enumerate(texts)]
    >>> def show(topics):
    ...     for topic in topics.to_pylist():
    ...         print(topic["size"], sorted(topic["keywords"]))
    >>> with beam.Pipeline(FnApiRunner()) as pipeline:
    ...     found = pipeline | beam.Create(rows) | FindLdaTopics(Lda(topics=2))
    ...     _ = found.topics | beam.Map(show)
    12 ['flood', 'river', 'warning']
    8 ['cup', 'final', 'goal']
    """

    method: Lda

    def __init__(
        self,
        method: Lda | None = None,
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
            method or Lda(),
            text=text,
            model=model,
            assign_all=assign_all,
            save_to=save_to,
            with_terms=with_terms,
            keep=keep,
            by=by,
            scratch=scratch,
        )

    def fits(self) -> list[Fit]:
        if len(self.method.counts) < 2:
            return super().fits()
        return [partial(self.method.fit_count, topics=count) for count in self.method.counts]

    @staticmethod
    def best_of(models: Sequence[Model]) -> Model:
        return keep_best(models) if len(models) > 1 else models[0]
