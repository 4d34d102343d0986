"""From a sample to a model with one number of topics. The result depends on nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from transforms.corpus.model import JsonObject, Model
from transforms.lda.boilerplate import find_boilerplate
from transforms.lda.convergence import SamplingPlan
from transforms.lda.inference import infer_weights
from transforms.lda.itemsets import LABELS_A_TOPIC, MinedTopic, mine_topic, transactions_by_topic
from transforms.lda.labels import itemset_label, phrase_labels
from transforms.lda.quality import TermHolders, label_quality, mean_of_known, perplexity
from transforms.lda.stored import main_topics
from transforms.lda.training import SplitSample, TrainedTopics, shares_by_document, train
from transforms.threads import map_on_cores


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """How topics are put into words. The supports are those of `mine_topic`."""

    min_support: float | None
    max_support: float | None
    as_in_paper: bool  # by itemsets in any order, and with no topic marked as boilerplate


def fit_topics(split: SplitSample, plan: SamplingPlan, labelling: Labelling) -> Model:
    """Train, mine, label and judge. The model's settings are only those chosen on the way."""
    trained = train(split, plan)
    stems, words = split.terms.to_pylist(), split.words.to_pylist()
    mined = map_on_cores(
        lambda own: mine_topic(own, stems, labelling.min_support, labelling.max_support),
        transactions_by_topic(split.training, trained.token_topics, plan.topics),
    )
    keywords = trained.commonest_terms()
    best = [[itemset.terms for itemset in topic.itemsets[:LABELS_A_TOPIC]] for topic in mined]
    itemsets = [terms for own in best for terms in own]
    holders = TermHolders(split.all_documents(), [*keywords, *itemsets])

    def written(terms: Sequence[int]) -> list[str]:
        return [words[term] for term in terms]

    if labelling.as_in_paper:
        is_boilerplate = np.zeros(plan.topics, bool)
        labels = [
            itemset_label(map(written, own), written(terms))
            for own, terms in zip(best, keywords, strict=True)
        ]
    else:
        shares = shares_by_document(split.training, trained.token_topics, plan.topics)
        is_boilerplate = find_boilerplate(shares)
        labels = phrase_labels(split, trained, shares, mined, is_boilerplate)

    tokens = trained.counts.totals(plan.topics)
    topics: list[JsonObject] = [
        {
            "topic_id": topic,
            "keywords": written(keywords[topic]),
            "label": label,
            "boilerplate": bool(is_boilerplate[topic]),
            "coherence": holders.coherence(keywords[topic]),
            "token_share": tokens[topic] / tokens.sum(),
            "alpha": trained.priors.alpha[topic],
        }
        for topic, label in enumerate(labels)
    ]
    itemset_rows = [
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
    found = main_topics(infer_weights(split.held_out, trained.chances), topics)
    coherence = mean_of_known(topic["coherence"] for topic in topics)
    single = [[term] for own in keywords for term in own]
    return Model(
        terms=split.terms,
        arrays=trained.counts._asdict(),
        settings=_chosen_settings(split, plan, trained, mined),
        details={"topics": topics, "itemsets": itemset_rows, "words": words},
        metrics={
            "perplexity": perplexity(split.held_out, trained.chances),
            "words": label_quality(split.held_out, found, single, coherence),
            "itemsets": label_quality(
                split.held_out, found, itemsets, mean_of_known(map(holders.coherence, itemsets))
            ),
        },
        warnings=_warnings(plan, labelling, trained, mined),
    )


def _chosen_settings(
    split: SplitSample, plan: SamplingPlan, trained: TrainedTopics, mined: list[MinedTopic]
) -> JsonObject:
    given = {"alpha": plan.alpha, "beta": plan.beta, "iterations": plan.sweeps}
    return {
        "topics": plan.topics,
        "iterations": trained.sweeps,
        "alpha": plan.alpha or trained.priors.alpha.mean(),
        "beta": trained.priors.beta,
        "chosen_from_data": [name for name, value in given.items() if value is None],
        "averaged_states": trained.readings,
        "min_support_by_topic": [topic.min_support for topic in mined],
        "training_documents": split.training.size,
        "held_out_documents": split.held_out.size,
    }


def _warnings(
    plan: SamplingPlan, labelling: Labelling, trained: TrainedTopics, mined: list[MinedTopic]
) -> list[str]:
    warnings = []
    if plan.sweeps is None and not trained.has_converged:
        warnings.append(
            f"The topics were still improving after {trained.sweeps:,} sweeps. "
            "Give more --iterations."
        )
    raised = [topic.min_support for topic in mined if topic.over_budget]
    if raised and labelling.min_support is not None:
        warnings.append(
            f"Mining ran past its budget in {len(raised)} of {plan.topics} topics, so their "
            f"support was raised, at most to {max(raised):,}. run.json has each one's."
        )
    if bare := sum(not topic.itemsets for topic in mined):
        remedy = "Lower --min-support" if labelling.min_support else "Give fewer --topics"
        warnings.append(
            f"{bare} of {plan.topics} topics have no frequent itemset, so keywords label them. "
            f"{remedy}{', or raise --max-support' if labelling.max_support is not None else ''}."
        )
    return warnings
