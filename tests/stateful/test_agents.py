import random

import numpy as np
import pytest

from stateful import books
from stateful.agents.agent_set import AgentSet
from stateful.memory.bags import Groups
from stateful.ranking import votes
from stateful.settings import SECOND, Settings
from tests.stateful import literal
from tests.stateful.streams import detect, generated


def random_timing(rng):
    return {
        "timeslot": rng.choice([60, 120, 300]),
        "comm_int": rng.choice([5, 20, 45, 60, 200]),
        "window": rng.choice([50, 120, 400]),
        "fading_rate": rng.choice([0, 0.05, 0.3, 0.5]),
        "min_weight": rng.choice([0, 0.4, 0.9]),
        "init_agents": rng.choice([0, 5]),
        "seed": rng.randrange(100),
    }


@pytest.mark.parametrize("seed", range(16))
def test_the_papers_method_agrees_with_a_literal_one(seed):
    rng, posts = random.Random(seed), generated(seed, 250)
    radius = rng.choice([0.5, 0.7, 0.85])
    settings = Settings.of_preset(
        "paper-covid",
        **random_timing(rng),
        assign_radius=radius,
        outlier_threshold=radius + rng.choice([-0.1, 0.03]),
        topics=4,
    )
    slow, fast = literal.Paper(settings), detect(posts, settings, batch=rng.choice([7, 100]))
    assert [row["topic_id"] for row in fast["assignments"]] == slow.run(posts)
    assert slow.topics == [
        (round(row["slot_start"].timestamp()) * SECOND, row["topic_id"], row["keywords"])
        for row in fast["topics"]
    ]


@pytest.mark.parametrize("seed", range(12))
def test_the_default_agents_agree_with_literal_ones(seed, monkeypatch):
    def as_one_topic(ids, posts):
        return Groups(np.array([0, len(posts)]), posts)

    # Which story a copy is in would decide its vote.
    monkeypatch.setattr(books, "group_by_id", as_one_topic)
    monkeypatch.setattr(votes, "_fingerprints", exact_copies)
    rng, tag = random.Random(seed), "derby" * (seed % 2)
    posts = [(time, f"{text} {tag}") for time, text in generated(seed, 330)]
    settings = Settings(**random_timing(rng))
    slow, fast = literal.Default(settings), detect(posts, settings, batch=rng.choice([7, 100]))
    assert [row["agent_id"] for row in fast["assignments"]] == slow.run(posts)
    assert slow.merges or seed not in (1, 2)
    assert slow.past_posts


@pytest.mark.parametrize("preset", [None, "paper-covid"])
@pytest.mark.parametrize("fading_rate", [None, 0, 1e-7, 0.5])
def test_a_comm_int_far_shorter_than_the_gaps_costs_few_exchanges(preset, fading_rate, monkeypatch):
    times, exchange = [], AgentSet.exchange
    monkeypatch.setattr(AgentSet, "exchange", lambda *call: times.append(1) or exchange(*call))
    settings = Settings.of_preset(preset, comm_int=0.001, timeslot=60, fading_rate=fading_rate)
    assert len(detect(generated(0, 100), settings)["assignments"]) == 100
    assert len(times) < 1_500


def exact_copies(bags, groups, hashes, scratch):
    return np.array([hashes[bags.of(post)["term"]].sum() for post in groups.members])
