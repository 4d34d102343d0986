"""LDA with itemsets, as a `Method`: its settings, and what they come to."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Integral

import numpy as np
import pyarrow as pa

from transforms.corpus.documents import Documents, Sample
from transforms.corpus.familiarity import learn_familiarity
from transforms.corpus.method import MAX_SEED, AssignedTopics, Description, Method, SampleLimits
from transforms.corpus.model import JsonObject, Model
from transforms.errors import UserError
from transforms.feedback import log
from transforms.lda import (
    LEAST_PRIOR,
    MOST_COMPARED,
    MOST_HOLDOUT,
    MOST_PRIOR,
    MOST_TOPICS,
    PRESETS,
    stored,
)
from transforms.lda.comparison import LADDER, choose_count, keep_best, with_comparison
from transforms.lda.convergence import SamplingPlan
from transforms.lda.fitting import Labelling, fit_topics
from transforms.lda.inference import infer_weights
from transforms.lda.training import MOST_CELLS, split_sample, training_size
from transforms.output import schemas
from transforms.text import TextOptions

SAMPLE_DOCUMENTS, SAMPLE_TOKENS = 200_000, 6_000_000

# The paper leaves the threshold of its noise removal to the user.
_PAPER: JsonObject = {"topics": 20, "iterations": 1000, "beta": 0.01, "max_support": 0.2}
_PAPER_ALPHA_SUM = 50  # over all topics

_RANGES = {
    "seed": (0, MAX_SEED),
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
    one topic together are a frequent itemset, and the best that read as phrases label the topic.

    A setting of None is chosen from the data, and one that is given is never changed.
    docs/lda.md has the method, and says where it differs from that of Wai and Aung (2017).

    Args:
        topics: how many topics to find, or several numbers, of which the best is kept.
        iterations: sweeps of the sampler over every word. By default it stops on converging.
        alpha: the prior of a topic in a document. Lower gives a document fewer topics. By default
            each topic learns its own.
        beta: the prior of a word in a topic. Lower gives a topic fewer words.
        holdout: the share of documents kept out of training, to judge the topics on.
        min_support: the documents that an itemset needs: a count, or below 1 a share of the
            topic's. The default is chosen for each topic by its size.
        max_support: words in more of a topic's documents than this stay out of its itemsets: a
            share up to 1, or a count. The default keeps every word.
        preset: "paper" for the paper's method, with its settings in place of any that are None.
        seed: chooses the sample, the held-out documents and the sampler's path.

    Raises:
        UserError: for a setting that is out of range.

    >>> Lda(topics=[40, 10, 20]).counts
    (10, 20, 40)
    >>> Lda(preset="paper", beta=0.1).sampling_plan(20)
    SamplingPlan(topics=20, alpha=2.5, beta=0.1, sweeps=1000, is_averaged=False, seed=0)
    """

    name = "lda"
    topic_schema = schemas.extended(
        Method.topic_schema,
        boilerplate=pa.bool_(),
        coherence=pa.float64(),
        token_share=pa.float64(),
        alpha=pa.float64(),
    )
    itemset_schema = schemas.extended(schemas.ITEMSETS, adds=schemas.STRINGS)
    assignment_schema = schemas.extended(schemas.ASSIGNMENTS, weights=pa.list_(pa.float32()))

    topics: int | Sequence[int] | None = None
    iterations: int | None = None
    alpha: float | None = None
    beta: float | None = None
    holdout: float = 0.1
    min_support: float | None = None
    max_support: float | None = None
    preset: str | None = None

    def __post_init__(self) -> None:
        if self.preset not in (None, *PRESETS):
            raise UserError(f"There is no preset {self.preset!r}. Use {', '.join(PRESETS)}.")
        if self.topics is not None:
            object.__setattr__(self, "topics", _checked_counts(self.topics))
        if not all(isinstance(value, int | None) for value in (self.iterations, self.seed)):
            raise UserError("iterations and seed are whole numbers. Give each as an int.")
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise UserError(f"{name} is {value}. Give a value from {least:g} to {most:g}.")
        used = self._with_preset()
        if used.min_support is not None and used.max_support is not None:
            same_unit = (used.min_support < 1) == (used.max_support <= 1)
            if same_unit and used.min_support > used.max_support:
                raise UserError(
                    f"--min-support is above --max-support, {used.max_support:g}, so no word is "
                    "left. Lower the one or raise the other."
                )
        if len(self.counts) > 1 and not self.holdout:
            raise UserError("Numbers of topics are compared on held-out text. Raise --holdout.")

    @property
    def counts(self) -> tuple[int, ...]:
        """The numbers of topics to fit. There are none if the number is to be chosen."""
        topics = self._with_preset().topics
        return (topics,) if isinstance(topics, int) else tuple(topics or ())

    def sampling_plan(self, topics: int) -> SamplingPlan:
        used = self._with_preset()
        return SamplingPlan(
            topics=topics,
            alpha=self.alpha or (_PAPER_ALPHA_SUM / topics if self.preset else None),
            beta=used.beta,
            sweeps=used.iterations,
            is_averaged=not self.preset,
            seed=self.seed,
        )

    def text_to_train_on(self, given: TextOptions) -> TextOptions:
        return replace(given, porter=True) if self.preset else given

    def sample_limits(self) -> SampleLimits:
        most_topics = max(self.counts or LADDER)
        return SampleLimits(min(SAMPLE_DOCUMENTS, MOST_CELLS // most_topics), SAMPLE_TOKENS)

    def fit(self, sample: Sample) -> Model:
        if len(self.counts) > 1:
            return keep_best(self.fit_count(sample, count) for count in self.counts)
        if self.counts:
            return self.fit_count(sample, self.counts[0])
        count, trials = choose_count(sample, self.sampling_plan(LADDER[0]))
        count = min(count, training_size(sample.documents.size, self.holdout))
        reason = (
            f"the best of {len(trials)} tried" if trials else "as there is too little to compare"
        )
        log.info(f"Chose {count} topic{'s' * (count > 1)}, {reason}. --topics sets the number.")
        return with_comparison(self.fit_count(sample, count), trials)

    def fit_count(self, sample: Sample, topics: int) -> Model:
        """The model of one number of topics. All of `counts` get the same held-out tokens."""
        used = self._with_preset()
        labelling = Labelling(
            min_support=used.min_support,
            max_support=used.max_support,
            as_in_paper=bool(self.preset),
        )
        split = split_sample(sample, self.holdout, max(self.counts, default=topics))
        model = fit_topics(split, self.sampling_plan(topics), labelling)
        familiarity = learn_familiarity(sample, model.terms)
        return replace(model, settings=asdict(used) | model.settings, familiarity=familiarity)

    def assign(self, model: Model, documents: Documents) -> AssignedTopics:
        weights = infer_weights(documents, model.derived(stored.term_chances))
        topics = stored.main_topics(weights, model.details["topics"])
        offsets = np.arange(0, weights.size + 1, weights.shape[1], dtype=np.int32)
        column = pa.ListArray.from_arrays(offsets, weights.ravel())
        return AssignedTopics(topics, weights[np.arange(len(topics)), topics], {"weights": column})

    def describe(self, model: Model) -> Description:
        return Description(model.details["topics"], model.details["itemsets"])

    def model_tables(self, model: Model) -> dict[str, pa.Table]:
        compared = model.metrics.get("comparison", [])
        return {
            "topic_words": stored.topic_words(model),
            "comparison": pa.Table.from_pylist(compared, schemas.COMPARISON),
        }

    def is_sound(self, model: Model) -> bool:
        return stored.is_sound(model)

    def _with_preset(self) -> "Lda":
        """These settings, with the preset's in place of any that are None."""
        missing = [name for name in _PAPER if self.preset and getattr(self, name) is None]
        return replace(self, **{name: _PAPER[name] for name in missing}) if missing else self


def _checked_counts(topics: int | Iterable[int]) -> int | tuple[int, ...]:
    given = list(topics) if isinstance(topics, Iterable) else [topics]
    if not given or not all(isinstance(count, Integral) for count in given):
        raise UserError(f"topics is {topics!r}. Give a whole number, or a list of them.")
    counts = sorted(set(map(int, given)))
    if not 1 <= counts[0] <= counts[-1] <= MOST_TOPICS:
        raise UserError(f"topics is {topics}. Give numbers from 1 to {MOST_TOPICS:,}.")
    if len(counts) > MOST_COMPARED:
        raise UserError(f"--topics has {len(counts)} numbers. Compare {MOST_COMPARED} at most.")
    return tuple(counts) if len(counts) > 1 else counts[0]
