"""Compare numbers of topics, and choose one.

More topics nearly always predict unseen text a little better, and coherence varies more with the
seed than with the number. So the best number has the lowest held-out perplexity once each topic
has been charged for.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from transforms.corpus.documents import Sample
from transforms.corpus.model import JsonObject, Model
from transforms.errors import UserError
from transforms.lda.convergence import SamplingPlan
from transforms.lda.quality import TermHolders, mean_of_known, perplexity
from transforms.lda.training import SplitSample, split_sample, train, training_size
from transforms.threads import map_on_cores

TOPIC_CHARGE = 0.005  # a further topic must lower perplexity by this share
LADDER = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
_STRIDE = 3  # rungs, between the numbers that are tried first
_TRIAL_SHARE = 0.25  # of the sample's tokens
_LEAST_TRIAL_TOKENS, _LEAST_TRIAL_DOCUMENTS = 250_000, 500
_LEAST_DOCUMENTS_A_TOPIC = 2
_TRIAL_HOLDOUT, _TRIAL_SWEEPS = 0.2, 100


class Trial(NamedTuple):
    """How a fit with some number of topics did."""

    topics: int
    perplexity: float
    coherence: float | None
    sweeps: int
    training_documents: int

    @property
    def charged_perplexity(self) -> float:
        return self.perplexity * (1 + TOPIC_CHARGE) ** self.topics


def best_trial(trials: Iterable[Trial]) -> Trial:
    return min(trials, key=lambda trial: (trial.charged_perplexity, trial.topics))


def keep_best(models: Iterable[Model]) -> Model:
    """Of models that differ only in their number of topics, the best, with the comparison."""
    by_count = {model.settings["topics"]: model for model in models}
    if any(model.metrics["perplexity"] is None for model in by_count.values()):
        raise UserError(
            "Too little text is held out to compare numbers of topics. "
            "Give --topics one number, or raise --holdout."
        )
    trials = [
        Trial(
            topics,
            model.metrics["perplexity"],
            model.metrics["words"]["npmi"],
            model.settings["iterations"],
            model.settings["training_documents"],
        )
        for topics, model in by_count.items()
    ]
    return with_comparison(by_count[best_trial(trials).topics], trials)


def with_comparison(model: Model, trials: Iterable[Trial]) -> Model:
    """The model of a number of topics that was chosen, by these trials or for want of any."""
    rows: list[JsonObject] = [
        trial._asdict()
        | {
            "charged_perplexity": trial.charged_perplexity,
            "kept": trial.topics == model.settings["topics"],
        }
        for trial in sorted(trials)
    ]
    chosen = {"chosen_from_data": ["topics", *model.settings["chosen_from_data"]]}
    return replace(
        model, settings=model.settings | chosen, metrics=model.metrics | {"comparison": rows}
    )


def choose_count(sample: Sample, plan: SamplingPlan) -> tuple[int, list[Trial]]:
    """The best number on the `LADDER`, by short fits on a part of the sample, and those trials.

    Every third rung is tried, upwards until one is worse than the last. Then come the best one's
    neighbours. `plan` gives the priors and the seed.
    """
    tokens = max(_LEAST_TRIAL_TOKENS, _TRIAL_SHARE * len(sample.documents.terms))
    enough = int(np.searchsorted(sample.documents.offsets[:-1], tokens))
    part = sample.first(min(sample.documents.size, max(_LEAST_TRIAL_DOCUMENTS, enough)))
    most = training_size(part.documents.size, _TRIAL_HOLDOUT) // _LEAST_DOCUMENTS_A_TOPIC
    ladder = [count for count in LADDER if count <= most]
    split = split_sample(part, _TRIAL_HOLDOUT, max(ladder, default=1))
    if len(ladder) < 2 or not (split.held_out.lengths > 1).any():
        return LADDER[0], []

    plan = replace(plan, sweeps=_TRIAL_SWEEPS)
    trials: list[Trial] = []

    def attempt(counts: list[int]) -> int:
        """The largest go first, as they take longest. Returns the best rung so far."""
        plans = [replace(plan, topics=count) for count in reversed(counts)]
        trials.extend(map_on_cores(lambda own: _try(split, own), plans))
        return ladder.index(best_trial(trials).topics)

    coarse = ladder[::_STRIDE]
    for pair in (coarse[start : start + 2] for start in range(0, len(coarse), 2)):
        if ladder[rung := attempt(pair)] != pair[-1]:
            break
    near = ladder[max(0, rung - _STRIDE + 1) : rung + _STRIDE]
    return ladder[attempt([count for count in near if count != ladder[rung]])], trials


def _try(split: SplitSample, plan: SamplingPlan) -> Trial:
    trained = train(split, plan, threads=1)
    keywords = trained.commonest_terms()
    holders = TermHolders(split.all_documents(), keywords)
    return Trial(
        plan.topics,
        perplexity(split.held_out, trained.chances) or np.inf,
        mean_of_known(map(holders.coherence, keywords)),
        trained.sweeps,
        split.training.size,
    )
