"""LDA with itemsets, for a Beam pipeline."""

from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import AsList, TaggedOutput

from transforms.corpus.beam import FindTopics
from transforms.corpus.documents import Sample
from transforms.corpus.model import Model
from transforms.lda.labels import MinedTopic, Transactions
from transforms.lda.method import Lda
from transforms.lda.training import TrainedTopics


class FindLdaTopics(FindTopics):
    """Find LDA topics in a PCollection of documents, and label them by frequent itemsets.

        found = documents | FindLdaTopics(Lda(topics=10))
        found.topics | beam.FlatMap(pa.Table.to_pylist) | beam.Map(print)

    One worker runs the sampler. Tokenizing, mining and assigning are spread over all of them.
    `FindTopics` describes the input, the output and the further options.
    """

    method: Lda

    def __init__(self, method: Lda | None = None, **options: Any) -> None:
        super().__init__(method or Lda(), **options)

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


def _train(sample: Sample, method: Lda) -> Iterator[Any]:
    trained, by_topic = method.train(sample)
    yield trained
    for transactions in by_topic:
        yield TaggedOutput("transactions", transactions)


def _mine(transactions: Transactions, method: Lda) -> MinedTopic:
    return method.mine(transactions)


def _label(trained: TrainedTopics, mined: Sequence[MinedTopic], method: Lda) -> Model:
    return method.label(trained, mined)
