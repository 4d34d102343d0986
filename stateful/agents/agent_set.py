"""ComStreamClust's agents (Najafi et al. 2020): assignment, eviction, exchange and fading."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stateful.agents import index as kernels
from stateful.agents.assigning import assign
from stateful.agents.exchange import Limits, Window, regroup, score_members, survivors, unfit_posts
from stateful.agents.index import AGENT, POSTING, TERM, TOTALS, Index
from stateful.agents.tuning import Tuning, imagined_agents
from stateful.memory.arrays import grown
from stateful.memory.bags import sum_bags
from stateful.memory.held import NO_AGENT, HeldPosts
from stateful.memory.past import Past
from stateful.settings import Settings
from stateful.stories.model import BACKGROUND_PRIOR

# A rebuild takes at most 2.5 places for each entry in the window, and doubling lists 8 more.
_POSTINGS_PER_ENTRY = 11


def _empty_index() -> Index:
    totals = np.zeros(1, TOTALS)
    totals["idf_base"] = 1
    return Index(np.zeros(0, TERM), np.zeros(0, POSTING), np.zeros(0, AGENT), totals)


@dataclass
class AgentSet:
    """The window is `held.posts[start:end]`. Later posts have yet to be assigned."""

    settings: Settings
    held: HeldPosts = field(default_factory=HeldPosts)
    index: Index = field(default_factory=_empty_index)
    scratch: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    start: int = 0
    end: int = 0
    arrivals: int = 0  # since the last exchange
    # The window as the last exchange left it. Tuning moves only then, so batches cannot show.
    tuned_posts: int = 0
    tuned_terms: int = 0
    initial_agents: list[int] = field(default_factory=list)

    @cached_property
    def tuning(self) -> Tuning:
        return Tuning(self.settings, self.tuned_posts, self.tuned_terms)

    @property
    def oldest_time(self) -> int | None:
        return int(self.held.posts["time"][self.start]) if self.start < self.end else None

    @property
    def living(self) -> NDArray[np.int64]:
        """The ids of the agents that hold posts."""
        agents = self.index.agents[: self.index.totals[0]["agents"]]
        return agents["id"][agents["size"] > 0]

    def log_rarities(self) -> NDArray[np.float64]:
        """As `Mixture.log_rarities`, with the number of agents that hold a term as its count."""
        total = np.log(BACKGROUND_PRIOR + self.tuned_terms)
        return total - np.append(self.index.terms["log_df"], 0)

    def make_room(self, terms: int) -> None:
        self.index = self.index._replace(terms=grown(self.index.terms, terms))
        self.scratch = grown(self.scratch, terms)

    def assign_until(self, end: int) -> None:
        """Take in the posts before position `end`."""
        first, self.end = self.end, end
        self.arrivals += end - first
        to_deal = self.settings.init_agents * self.settings.init_agent_cap
        while first < end and self.held.posts[first]["serial"] < to_deal:
            self._deal(first)
            first += 1
        self._assign(np.arange(first, end))

    def exchange(self, now: int) -> bool:
        """Evict old posts, let every agent give up its outliers, merge twins, and reassign.

        Say whether any post has changed hands.
        """
        stale_from = self.start
        self._evict(now)
        window, tuned = self._rebuild(stale_from), self.tuning
        score_members(self.index, window, self.scratch)
        outliers = self._unfit(Limits(tuned.outliers.least_similarity, tuned.outliers.crowding))

        twins = []
        if tuned.merge_similarity is not None:
            survivor = survivors(self.index, window.vectors, tuned.merge_similarity)
            twins = np.flatnonzero(survivor != np.arange(len(survivor))).tolist()
            for agent in twins:
                self._move(window.groups.of(agent), survivor[agent])
                gone, kept = self.index.agents[agent], self.index.agents[survivor[agent]]
                kept["weight"] += gone["weight"]

        self._move(outliers, NO_AGENT)
        self._assign(outliers)
        return bool(len(outliers) or twins)

    def fade(self, arrivals: int, times: int = 1) -> bool:
        """Lower every weight. Say whether an agent became too light, and went with its posts."""
        agents = self.index.agents[: self.index.totals[0]["agents"]]
        agents["weight"] *= self.tuning.weight_kept(arrivals) ** times
        dropped = self._unfit(Limits(least_weight=float(self.settings.min_weight)))
        self._move(dropped, NO_AGENT)
        return len(dropped) > 0

    def harmless_fadings(self) -> float:
        """With no new post, every agent outlasts at least so many."""
        kept, least = self.tuning.weight_kept(0), self.settings.min_weight
        agents = self.index.agents[: self.index.totals[0]["agents"]]
        lightest = agents["weight"][agents["size"] > 0].min(initial=math.inf)
        if kept == 1 or least <= 0 or lightest == math.inf:
            return math.inf
        return max(0, math.log(least / lightest, kept) - 1) if kept and lightest else 0

    def discount(self, past: Past) -> None:
        """Lower the idf of the words that the stream always carries."""
        terms = self.index.terms[: len(past.roots)]
        known = np.flatnonzero((past.roots[: len(terms)] > 0) | (terms["prior"] > 0))
        self.index.totals["prior"], prior = imagined_agents(past.shares(known), past.posts)
        terms["prior"][known] = prior
        terms["log_df"][known] = terms["log_prior"][known] = np.log1p(prior.astype(np.float32))
        self._rebuild(self.start)

    def members(self) -> NDArray[np.int64]:
        """The positions of the posts that agents hold."""
        agents = self.held.posts["agent"][self.start : self.end]
        return self.start + np.flatnonzero(agents != NO_AGENT)

    def _unfit(self, limits: Limits) -> NDArray[np.int64]:
        return unfit_posts(self.index.agents, self.held.posts, (self.start, self.end), limits)

    def _evict(self, now: int) -> None:
        tuned = self.tuning
        times = self.held.posts["time"][self.start : self.end]
        self.start += bisect_left(times, now - tuned.window)
        if tuned.window_posts:
            self.start = max(self.start, self.end - tuned.window_posts)
        offsets = self.held.bags.offsets
        self.tuned_posts = self.end - self.start
        self.tuned_terms = int(offsets[self.end] - offsets[self.start])
        self.arrivals = 0
        del self.tuning

    def _rebuild(self, stale_from: int) -> Window:
        """Index the window afresh, which drops evicted posts, dead agents and rounding drift."""
        bags, posts = self.held.bags, self.held.posts
        groups = regroup(self.index.agents, posts, self.start, self.end)
        vectors = sum_bags(bags, groups, np.ones(len(groups.members), np.float32), self.scratch)
        stale = bags.entries[bags.offsets[stale_from] : bags.offsets[self.end]]
        kernels.rebuild(self._roomy_index(0), stale, vectors)
        return Window(posts, bags, groups, vectors)

    def _deal(self, post: int) -> None:
        """Give one of the stream's first posts to the initial agent that the seed chose for it."""
        settings, posts = self.settings, self.held.posts
        deck = np.random.RandomState(settings.seed).permutation(
            settings.init_agents * settings.init_agent_cap
        )
        hand = deck[posts[post]["serial"]] // settings.init_agent_cap
        self.initial_agents = self.initial_agents or [-1] * settings.init_agents
        agents = self.index.agents[: self.index.totals[0]["agents"]]
        holders = (agents["id"] == self.initial_agents[hand]) & (agents["size"] > 0)
        agent = int(holders.argmax()) if holders.any() else len(agents)
        self._move(np.array([post]), agent)
        self.index.agents[agent]["weight"] += 1
        self.initial_agents[hand] = int(posts[post]["agent_id"])

    def _assign(self, chosen: NDArray[np.int64]) -> None:
        if len(chosen):
            held, index = self.held, self._roomy_index(len(chosen))
            assign(index, held.bags, held.posts, chosen, self.tuning.assignment)

    def _move(self, chosen: NDArray[np.int64], agent: int) -> None:
        if len(chosen):
            held, live_idf = self.held, self.settings.paper_method
            kernels.move(self._roomy_index(1), held.bags, held.posts, chosen, int(agent), live_idf)

    def _roomy_index(self, new_agents: int) -> Index:
        """The index, for a kernel that writes to it. Kernels check no bounds."""
        (terms, postings, agents, totals), offsets = self.index, self.held.bags.offsets
        room = _POSTINGS_PER_ENTRY * (offsets.item(self.end) - offsets.item(self.start))
        rows = totals["agents"].item() + new_agents
        if room > len(postings) or rows > len(agents):
            postings = grown(postings, room, totals["postings"].item())
            self.index = Index(terms, postings, grown(agents, rows), totals)
        return self.index
