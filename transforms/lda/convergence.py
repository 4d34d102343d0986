"""Run the sampler until its topics stop improving, and learn the priors on the way."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transforms.corpus.documents import Documents
from transforms.feedback import report_progress
from transforms.lda.priors import CountEvidence, Priors
from transforms.lda.sampler import Sampler

MOST_SWEEPS = 1_000  # unless the user asks for more
_SWEEPS_A_READING, _READINGS_A_STAGE = 10, 5
_SETTLED_GAIN = 0.01  # nats a token from one stage to the next, which is 1% in likelihood
# Priors above those that will be learnt let tokens change topic freely while the topics form.
_FIRST_ALPHA, _MOST_FIRST_ALPHA_SUM, _FIRST_BETA = 1.0, 15, 0.1
_SWEEPS_BEFORE_LEARNING = 20


@dataclass(frozen=True, kw_only=True)
class SamplingPlan:
    """A prior of None is learnt, and with `sweeps` None the sampler stops once it has converged."""

    topics: int
    alpha: float | None = None
    beta: float | None = None
    sweeps: int | None = None
    is_averaged: bool = True  # over the last stage's readings, which evens out the draws' noise
    seed: int = 0


class SampledTopics(NamedTuple):
    """Where the sampler ended."""

    token_topics: NDArray[np.uint16]
    summed_counts: NDArray[np.int32]  # of each term in each topic, added up over `readings`
    readings: int
    priors: Priors
    sweeps: int
    has_converged: bool


def sample_topics(
    documents: Documents, vocabulary_size: int, plan: SamplingPlan, threads: int | None = None
) -> SampledTopics:
    """Counts are read every ten sweeps, and five readings are a stage."""
    alpha = plan.alpha or min(_FIRST_ALPHA, _MOST_FIRST_ALPHA_SUM / plan.topics)
    priors = Priors.symmetric(plan.topics, alpha, plan.beta or _FIRST_BETA)
    sampler = Sampler(documents, vocabulary_size, priors, plan.seed)
    most, level, has_converged = plan.sweeps or MOST_SWEEPS, -np.inf, False
    for stage in _stages(most):
        may_be_last = plan.sweeps is None or stage[-1] == most
        summed, readings, levels = np.zeros(sampler.term_counts.shape, np.int32), 0, []
        # Once they have converged, the priors move so little that one reading a stage will do.
        for sweeps in stage[-1:] if has_converged and not may_be_last else stage:
            sampler.run(sweeps - sampler.sweeps, threads)
            report_progress(f"Sampling {plan.topics} topics", sweeps, plan.sweeps)
            evidence = CountEvidence(sampler.document_counts, sampler.term_counts)
            if sweeps >= min(_SWEEPS_BEFORE_LEARNING, most / 2):
                priors = _learnt(priors, evidence, plan)
                sampler.set_priors(priors)
            levels.append(evidence.log_likelihood(priors))
            # A short chain's first half is still too near its random start to be averaged.
            is_usable = plan.is_averaged and sweeps > stage[-1] / 2
            if may_be_last and (is_usable or sweeps == stage[-1]):
                np.add(summed, sampler.term_counts, out=summed, casting="unsafe")
                readings += 1
        has_converged |= fmean(levels) - level < _SETTLED_GAIN
        level = fmean(levels)
        if has_converged and plan.sweeps is None:
            break
    counts = summed[sampler.term_rows, : plan.topics]
    return SampledTopics(
        sampler.token_topics(), counts, readings, priors, sampler.sweeps, has_converged
    )


def _stages(sweeps: int) -> list[range]:
    """The sweeps after which counts are read. Any short stage comes first.

    >>> [list(stage) for stage in _stages(65)]
    [[5, 15], [25, 35, 45, 55, 65]]
    """
    backwards = range(sweeps, 0, -_SWEEPS_A_READING)
    starts = range(0, len(backwards), _READINGS_A_STAGE)
    return [backwards[start : start + _READINGS_A_STAGE][::-1] for start in reversed(starts)]


def _learnt(priors: Priors, evidence: CountEvidence, plan: SamplingPlan) -> Priors:
    return Priors(
        priors.alpha if plan.alpha else evidence.likeliest_alpha(priors.alpha),
        priors.beta if plan.beta else evidence.likeliest_beta(priors.beta),
    )
