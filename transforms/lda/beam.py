"""LDA with itemsets, for a Beam pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import apache_beam as beam
from apache_beam.pvalue import AsList, TaggedOutput

from transforms.corpus.beam import FindTopics
from transforms.corpus.documents import Sample
from transforms.corpus.model import Model
from transforms.lda.labels import MinedTopic, Transactions
from transforms.lda.method import Lda
from transforms.lda.training import TrainedTopics
from transforms.text import TextOptions


class FindLdaTopics(FindTopics):
    """Find LDA topics in a PCollection of documents, and label them by frequent itemsets.

    The input is bounded, and its elements are dicts or Arrow tables with `id` and `text`. The
    output is a `Found`. One worker trains on a sample, by the method of Wai and Aung (2017) that
    `Lda` describes. Tokenizing, mining and giving every document its topic are spread over all.

    Args:
        method: the settings, such as the number of topics. The default is `Lda()`.
        text: a `TextOptions`, for the language, stop words and stemming.
        model: the folder of a saved model to assign with. Nothing is trained, and the model's own
            settings are used.
        save_to: a folder to save the model in.
        with_terms: add each document's terms to the assignments.
        keep: further fields to carry into the assignments, as strings. `author` and `link` always
            are. One that has the name of an output column becomes `input_NAME`.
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
    ...     found = pipeline | beam.Create(rows) | FindLdaTopics(Lda(topics=2, alpha=0.1))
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
        save_to: str | None = None,
        with_terms: bool = False,
        keep: Iterable[str] = (),
        scratch: str | None = None,
    ) -> None:
        super().__init__(
            method or Lda(),
            text=text,
            model=model,
            save_to=save_to,
            with_terms=with_terms,
            keep=keep,
            scratch=scratch,
        )

    def fit(self, sample: beam.PCollection) -> beam.PCollection:
        sampled = sample | "Train" >> beam.FlatMap(_train, self.method).with_outputs(
            "transactions", main="trained"
        )
        mined = (
            sampled.transactions
            | "Spread topics" >> beam.Reshuffle()
            | "Mine" >> beam.Map(_mine, self.method)
        )
        return sampled.trained | "Label" >> beam.Map(_label, AsList(mined), self.method)


def _train(
    sample: Sample, method: Lda
) -> Iterator[TrainedTopics | TaggedOutput[Literal["transactions"], Transactions]]:
    trained, by_topic = method.train(sample)
    yield trained
    for transactions in by_topic:
        yield TaggedOutput("transactions", transactions)


def _mine(transactions: Transactions, method: Lda) -> MinedTopic:
    return method.mine(transactions)


def _label(trained: TrainedTopics, mined: Sequence[MinedTopic], method: Lda) -> Model:
    return method.label(trained, mined)
