"""The clustering as docs/stream.md and docs/defaults.md state it, with no thought of speed."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from stateful.agents import tuning
from stateful.settings import SECOND

EQUAL = 1e-9


@dataclass(eq=False)
class Post:
    time: int
    terms: Counter
    topic: int | None = None


@dataclass(eq=False)
class Agent:
    topic: int
    weight: float = 0.0
    posts: list = field(default_factory=list)

    def vector(self):
        return sum((post.terms for post in sorted(self.posts, key=lambda p: p.serial)), Counter())


class Paper:
    """Needs an explicit comm_int and window."""

    def __init__(self, settings):
        self.settings, self.agents, self.next_topic = settings, [], 0
        self.slot, self.in_slot, self.initial = None, [], {}
        self.topics, self.merges = [], []

    def run(self, posts):
        """The topic of each post when its slot closed."""
        settings, self.final = self.settings, []
        comm_int, slot = (round(s * SECOND) for s in (settings.comm_int, settings.timeslot))
        step = math.gcd(comm_int, slot)
        boundary = posts[0][0] // step * step + step
        for serial, (time, text) in enumerate(posts):
            for boundary in range(boundary, time + step + 1, step):  # noqa: B020
                if boundary <= time:
                    closes = bool(self.in_slot) and boundary % slot == 0
                    self.boundary(boundary, boundary % comm_int == 0, closes)
            post = Post(time, self.bag(text))
            post.serial, self.slot = serial, time // slot * slot
            self.in_slot.append(post)
            self.arrive(post)
        self.boundary(min(time // span * span + span for span in (comm_int, slot)), False, True)
        return self.final

    def bag(self, text):
        return Counter(text.split())

    def arrive(self, post):
        agents, cap = self.settings.init_agents, self.settings.init_agent_cap
        if post.serial >= agents * cap:
            return self.assign(post)
        hand = (
            np.random.RandomState(self.settings.seed).permutation(agents * cap)[post.serial] // cap
        )
        if self.initial.get(hand) not in self.agents:
            self.initial[hand] = self.found()
        return self.join(post, self.initial[hand])

    def idf(self):
        df = Counter(term for agent in self.agents for term in agent.vector())
        count = len(self.agents)
        return lambda term: 1 + math.log((1 + count) / (1 + df[term]))

    def cosine(self, first, second, idf, terms=None):
        def norm(vector):
            return math.sqrt(sum((count * idf(term)) ** 2 for term, count in vector.items()))

        dot = sum(first[term] * second[term] * idf(term) ** 2 for term in terms or first)
        return dot / norm(first) / norm(second)

    def pull(self, agent):
        return 1

    def least(self, radius, agent):
        return 1 - radius

    def assign(self, post):
        idf = self.idf()
        fits = [self.cosine(post.terms, agent.vector(), idf) for agent in self.agents]
        pulls = [fit * self.pull(agent) for fit, agent in zip(fits, self.agents, strict=True)]
        for fit, pull, agent in zip(fits, pulls, self.agents, strict=True):
            if pull > 0 and pull >= max(pulls) * (1 - EQUAL):
                if fit + EQUAL >= self.least(self.settings.assign_radius, agent):
                    return self.join(post, agent)
                break
        return self.join(post, self.found())

    def found(self):
        self.agents.append(Agent(self.next_topic))
        self.next_topic += 1
        return self.agents[-1]

    def join(self, post, agent):
        agent.posts.append(post)
        agent.weight += 1
        post.topic = agent.topic

    def remove(self, gone):
        for agent in self.agents:
            agent.posts = [post for post in agent.posts if not gone(post)]
        self.agents = [agent for agent in self.agents if agent.posts]

    def boundary(self, now, exchanges, closes):
        if exchanges or closes:
            self.remove(lambda post: post.time < now - self.settings.window * SECOND)
            self.exchange()
        if closes:
            self.report()
            self.final += [post.topic for post in self.in_slot]
            self.in_slot = []
        if exchanges:
            for agent in self.agents:
                agent.weight *= 1 - self.settings.fading_rate
            self.agents = [a for a in self.agents if a.weight >= self.settings.min_weight]

    def exchange(self):
        idf, threshold = self.idf(), self.settings.outlier_threshold
        outliers = [
            post
            for agent in self.agents
            for vector in [agent.vector()]
            for post in agent.posts
            if self.cosine(post.terms, vector, idf) + EQUAL < self.least(threshold, agent)
        ]
        self.merge()
        self.remove(outliers.__contains__)
        for post in sorted(outliers, key=lambda post: post.serial):
            self.assign(post)

    def merge(self):
        pass

    def report(self):
        df = Counter(term for agent in self.agents for term in agent.vector())
        for agent in sorted(self.agents, key=lambda a: -len(a.posts))[: self.settings.topics]:
            vector, count = agent.vector(), len(self.agents)
            words = sorted(vector, key=lambda t: -vector[t] * math.log((count + 1) / df[t]))
            self.topics.append((self.slot, agent.topic, words[: self.settings.keywords]))


class Default(Paper):
    """Adds pull, crowding, merging, and an idf that knows the past and waits for exchanges."""

    def __init__(self, settings):
        super().__init__(settings)
        self.roots, self.past_posts, self.unseen = Counter(), 0.0, []
        self.fix_idf()

    def bag(self, text):
        return Counter(dict.fromkeys(text.split(), 1))

    def fix_idf(self):
        trusted, held = 100 * self.past_posts / (self.past_posts + 10_000), Counter()
        for term, root in self.roots.items():
            held[term] = max(trusted * root**2, 100 * min(1, (root**2 - 0.7) / 0.2))
        df = Counter(term for agent in self.agents for term in agent.vector())
        count = 1 + len(self.agents) + max([trusted, *held.values()])
        self.fixed = lambda term: 1 + math.log(count / (1 + df[term] + held[term]))

    def idf(self):
        return self.fixed

    def pull(self, agent):
        return agent.weight / (agent.weight + tuning.HALF_PULL_WEIGHT)

    def least(self, radius, agent):
        return tuning.LEAST_SIMILARITY * (1 + len(agent.posts) / tuning.WINDOW_POSTS)

    def exchange(self):
        self.fix_idf()
        super().exchange()

    def merge(self):
        idf, groups = self.idf(), {agent: [agent] for agent in self.agents}
        for agent in self.agents:
            vector = agent.vector()
            top = sorted(vector, key=lambda term: -vector[term] * idf(term))[:12]
            size = len(agent.posts), -agent.topic
            larger = [other for other in self.agents if (len(other.posts), -other.topic) > size]
            fits = [self.cosine(vector, other.vector(), idf, top) for other in larger]
            if len(agent.posts) > 1 and max(fits, default=0) > tuning.MERGE_SIMILARITY:
                twin = next(
                    o for o, f in zip(larger, fits, strict=True) if f >= max(fits) * (1 - EQUAL)
                )
                joined = groups[agent] + groups[twin]
                groups.update(dict.fromkeys(joined, joined))
        for agent in self.agents:
            oldest = min(groups[agent], key=lambda other: other.topic)
            if oldest is not agent:
                self.merges.append((agent.topic, oldest.topic))
                for post in agent.posts:
                    post.topic = oldest.topic
                oldest.posts, agent.posts = oldest.posts + agent.posts, []
                oldest.weight += agent.weight

    def report(self):
        self.unseen += self.in_slot
        if len(self.unseen) < 200:
            return
        copies, self.unseen = Counter(frozenset(post.terms) for post in self.unseen), []
        shares = {terms: 1 + math.log2(count) for terms, count in copies.items()}
        length = sum(len(terms) * share for terms, share in shares.items()) / sum(shares.values())
        votes = {terms: share * min(1, length / len(terms)) for terms, share in shares.items()}
        posts = sum(votes.values())
        self.past_posts = self.past_posts * max(0.95, 1 - posts / 5_000) + posts
        weight, roots = posts / self.past_posts, Counter()
        for term, root in self.roots.items():
            if (root * (1 - weight)) ** 2 * self.past_posts / 20 >= 0.002:
                roots[term] = root * (1 - weight)
        for term in set().union(*votes):
            share = sum(vote for terms, vote in votes.items() if term in terms) / posts
            roots[term] += weight * math.sqrt(share)
        self.roots = roots
        self.fix_idf()
