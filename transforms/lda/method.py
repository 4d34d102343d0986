"""LDA with itemsets, as a `Method`: its settings, and the model that it saves."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa

from transforms.corpus.documents import Documents, Sample
from transforms.corpus.method import MAX_SEED, AssignedTopics, Description, Method, SampleLimits
from transforms.corpus.model import Model
from transforms.errors import UserError
from transforms.lda import LEAST_PRIOR, MOST_HOLDOUT, MOST_PRIOR, MOST_TOPICS
from transforms.lda.inference import TermChances, TopicCounts, infer_weights
from transforms.lda.labels import LABELS_A_TOPIC, MinedTopic, Transactions, mine_topic
from transforms.lda.quality import LabelQuality, label_quality, perplexity
from transforms.lda.sampler import Priors
from transforms.lda.training import MOST_CELLS, TrainedTopics, train
from transforms.output import schemas

SAMPLE_DOCUMENTS, SAMPLE_TOKENS = 200_000, 6_000_000
KEYWORDS = 10
_DEFAULT_ALPHA_SUM = 50  # over all topics, as in the paper
_LABEL_ITEMSETS, _LABEL_WORDS = 3, 5

_RANGES = {
    "seed": (0, MAX_SEED),
    "topics": (1, MOST_TOPICS),
    "iterations": (1, np.inf),
    "alpha": (LEAST_PRIOR, MOST_PRIOR),
    "beta": (LEAST_PRIOR, MOST_PRIOR),
    "holdout": (0, MOST_HOLDOUT),
    "min_support": (0, np.inf),
    "max_support": (0, np.inf),
}


@dataclass(frozen=True, kw_only=True)
class Lda(Method):
    """The settings of latent Dirichlet allocation (LDA) with itemset labels, for `FindLdaTopics`.

    LDA takes each document as a mixture of topics, and each topic as a distribution over words.
    A Gibbs sampler gives every word of every document a topic. Words that many documents give to
    one topic together are a frequent itemset, and the best of those label the topic.

    The method and the sampler's defaults are those of Wai and Aung (2017). docs/lda.md has the
    details, and says where we differ from them.

    Args:
        topics: how many topics to find.
        iterations: sweeps of the sampler over every word.
        alpha: the prior of a topic in a document. Lower gives a document fewer topics. The
            default is 50 / `topics`.
        beta: the prior of a word in a topic. Lower gives a topic fewer words.
        holdout: the share of documents kept out of training, to judge the topics on.
        min_support: the documents that an itemset needs: a count, or below 1 a share of the
            topic's. The default is chosen for each topic by its size.
        max_support: words in more of a topic's documents than this stay out of its itemsets: a
            share up to 1, or a count. The default keeps every word.
        seed: chooses the sample, the held-out documents and the sampler's path.

    Raises:
        UserError: for a setting that is out of range.

    >>> Lda(topics=10).priors
    Priors(topics=10, alpha=5.0, beta=0.01)
    """

    name = "lda"
    itemset_schema = schemas.extended(schemas.ITEMSETS, adds=schemas.STRINGS)
    assignment_schema = schemas.extended(schemas.ASSIGNMENTS, weights=pa.list_(pa.float32()))

    topics: int = 20
    iterations: int = 1000
    alpha: float | None = None
    beta: float = 0.01
    holdout: float = 0.1
    min_support: float | None = None
    max_support: float | None = None

    def __post_init__(self) -> None:
        if not all(isinstance(value, int) for value in (self.topics, self.iterations, self.seed)):
            raise UserError("topics, iterations and seed are whole numbers. Give each as an int.")
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise UserError(f"{name} is {value}. Give a value from {least:g} to {most:g}.")
        if self.min_support is not None and self.max_support is not None:
            same_unit = (self.min_support < 1) == (self.max_support <= 1)
            if same_unit and self.min_support > self.max_support:
                raise UserError(
                    "--min-support is above --max-support, so no word is left. Swap them."
                )

    @property
    def priors(self) -> Priors:
        return Priors(self.topics, self.alpha or _DEFAULT_ALPHA_SUM / self.topics, self.beta)

    def sample_limits(self) -> SampleLimits:
        return SampleLimits(min(SAMPLE_DOCUMENTS, MOST_CELLS // self.topics), SAMPLE_TOKENS)

    def fit(self, sample: Sample) -> Model:
        trained, by_topic = self.train(sample)
        return self.label(trained, map(self.mine, by_topic))

    def train(self, sample: Sample) -> tuple[TrainedTopics, list[Transactions]]:
        return train(
            sample, self.priors, iterations=self.iterations, holdout=self.holdout, seed=self.seed
        )

    def mine(self, transactions: Transactions) -> MinedTopic:
        return mine_topic(transactions, self.min_support, self.max_support)

    def label(self, trained: TrainedTopics, mined: Iterable[MinedTopic]) -> Model:
        """Put the topics into words, and judge them on the held-out documents."""
        mined = sorted(mined)
        keywords = _keywords(trained.counts, self.topics)
        words = trained.words.to_pylist()

        def written(terms: Sequence[int]) -> list[str]:
            return [words[term] for term in terms]

        topics = [
            {
                "topic_id": topic.topic,
                "keywords": written(own),
                "label": _label([written(each.terms) for each in topic.itemsets], written(own)),
            }
            for topic, own in zip(mined, keywords, strict=True)
        ]
        itemsets = [
            {
                "topic_id": topic.topic,
                "rank": rank,
                "words": written(itemset.terms),
                "support": itemset.support,
                "adds": written(itemset.adds),
            }
            for topic in mined
            for rank, itemset in enumerate(topic.itemsets, 1)
        ]
        used = {
            "alpha": self.priors.alpha,
            "min_support_by_topic": [topic.min_support for topic in mined],
            "training_documents": trained.training_documents,
            "held_out_documents": trained.held_out.size,
        }
        return Model(
            terms=trained.terms,
            arrays=trained.counts._asdict(),
            settings=asdict(self) | used,
            details={"topics": topics, "itemsets": itemsets},
            metrics=self._metrics(trained, keywords, mined),
            warnings=self._warnings(mined),
        )

    def assign(self, model: Model, documents: Documents) -> AssignedTopics:
        weights = infer_weights(documents, model.derived(_topics))
        offsets = np.arange(0, weights.size + 1, weights.shape[1], dtype=np.int32)
        column = pa.ListArray.from_arrays(offsets, weights.ravel())
        return AssignedTopics(weights.argmax(axis=1), weights.max(axis=1), {"weights": column})

    def describe(self, model: Model) -> Description:
        return Description(model.details["topics"], model.details["itemsets"])

    def is_sound(self, model: Model) -> bool:
        topics, alpha, beta = _priors(model)
        counts = TopicCounts(**model.arrays)
        limits = (len(model.terms), topics, np.inf)
        return (
            isinstance(topics, int)
            and 1 <= topics <= MOST_TOPICS
            and len(model.terms) * topics <= MOST_CELLS
            and all(LEAST_PRIOR <= prior <= MOST_PRIOR for prior in (alpha, beta))
            and all(a.dtype == np.int32 and a.shape == (len(counts.terms),) for a in counts)
            and all(0 <= a.min() <= a.max() < end for a, end in zip(counts, limits, strict=True))
            and [topic["topic_id"] for topic in model.details["topics"]] == list(range(topics))
        )

    def _metrics(
        self, trained: TrainedTopics, keywords: list[list[int]], mined: list[MinedTopic]
    ) -> dict[str, LabelQuality | float | None]:
        documents, topics = (
            trained.held_out,
            trained.counts.smoothed(len(trained.terms), self.priors),
        )
        main_topics = infer_weights(documents, topics).argmax(axis=1)
        single = [[term] for own in keywords for term in own]
        itemsets = [itemset.terms for topic in mined for itemset in topic.itemsets[:LABELS_A_TOPIC]]
        return {
            "perplexity": perplexity(documents, topics),
            "words": label_quality(documents, main_topics, single, keywords),
            "itemsets": label_quality(documents, main_topics, itemsets, itemsets),
        }

    def _warnings(self, mined: list[MinedTopic]) -> list[str]:
        warnings = []
        if raised := [topic.min_support for topic in mined if topic.over_budget]:
            warnings.append(
                f"Mining ran past its budget in {len(raised)} of {self.topics} topics, so their "
                f"support was raised, at most to {max(raised):,}. run.json has each one's."
            )
        if bare := sum(not topic.itemsets for topic in mined):
            remedy = "Lower --min-support" if self.min_support else "Give fewer --topics"
            warnings.append(
                f"{bare} of {self.topics} topics have no frequent itemset, so keywords label them. "
                f"{remedy}{', or raise --max-support' if self.max_support is not None else ''}."
            )
        return warnings


def _priors(model: Model) -> Priors:
    return Priors(*(model.settings[name] for name in Priors._fields))


def _topics(model: Model) -> TermChances:
    return TopicCounts(**model.arrays).smoothed(len(model.terms), _priors(model))


def _keywords(counts: TopicCounts, topics: int) -> list[list[int]]:
    """Each topic's most probable terms."""
    order = np.lexsort((-counts.counts, counts.topics))
    ends = np.cumsum(np.bincount(counts.topics, minlength=topics))
    return [counts.terms[own[:KEYWORDS]].tolist() for own in np.split(order, ends[:-1])]


def _label(itemsets: list[list[str]], keywords: list[str]) -> str:
    """The best itemsets that share no word, filled up with keywords."""
    shown: set[str] = set()
    phrases = []
    for words in [*itemsets[:LABELS_A_TOPIC], *([keyword] for keyword in keywords)]:
        if shown.isdisjoint(words):
            shown.update(words)
            phrases.append(" ".join(words[:_LABEL_WORDS]) + " …" * (len(words) > _LABEL_WORDS))
    return ", ".join(phrases[:_LABEL_ITEMSETS])
