"""The mixture as docs/defaults.md states it, with no thought of speed."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field


@dataclass(eq=False)
class Story:
    id: int
    size: int = 0
    terms: int = 0
    rate: float = 0.0
    agent: int = -1
    counts: dict = field(default_factory=dict)  # its signature, as of the last review
    weights: dict = field(default_factory=dict)
    signed_size: int = 0

    def add(self, post, sign=1):
        self.size, self.rate = self.size + sign, self.rate + sign
        self.terms += sign * len(post.terms)


@dataclass(eq=False)
class Post:
    terms: list
    agent: int
    story: Story | None = None


class Mixture:
    def __init__(self, most_stories, background_half_life):
        self.most_stories, self.background_half_life = most_stories, background_half_life
        self.stories, self.next_id, self.reviewed, self.branches = [], 0, 0, 0
        self.background, self.mass, self.streaks = Counter(), 0.0, Counter()
        self.index = defaultdict(list)  # for each term, (count, story) with the highest first

    def rarity(self, term):
        return (self.mass + 20_000) / (self.background[term] + 1)

    def ratio(self, term, story, count):
        return count * self.rarity(term) / (story.terms + 5)

    def indexed(self, term, story):
        return next((count for count, other in self.index[term] if other is story), 0)

    def set_index(self, term, story, count):
        others = [pair for pair in self.index[term] if pair[1] is not story]
        pairs = [(count, story), *others] if count else others
        self.index[term] = sorted(pairs, key=lambda pair: -pair[0])[:8]

    def found(self):
        self.stories.append(Story(self.next_id))
        self.next_id += 1
        return self.stories[-1]

    def forget(self, story):
        self.stories.remove(story)
        for term in self.index:
            self.set_index(term, story, 0)

    def best(self, post, least_count):
        odds = defaultdict(lambda: 1.0)
        for term in post.terms:
            for count, story in self.index[term]:
                if count >= least_count and story is not post.story:
                    odds[story] *= 1 + 0.2 / 0.8 * self.ratio(term, story, count)
        for story in odds:
            odds[story] *= story.rate**1.25 * (10 if story.agent == post.agent else 1)
        needed = 3_000 / 0.8 ** min(len(post.terms), 32)
        fitting = [s for s in odds if odds[s] > needed and self.likeness(post, s) >= 0.3]
        merits = {s: odds[s] * s.rate**2.5 * self.likeness(post, s) ** 4 for s in fitting}
        return max(fitting, key=lambda story: (merits[story], -story.id), default=None)

    def likeness(self, post, story):
        shared = [term for term in post.terms if term in story.counts]
        likeness = sum(story.weights[t] ** 2 * story.signed_size / story.counts[t] for t in shared)
        return 1 if story.signed_size < 4 else min(1, likeness)

    def join(self, post, story):
        story.add(post)
        post.story, story.agent = story, post.agent
        for term in post.terms:
            if (count := self.indexed(term, story)) or self.ratio(term, story, 1) >= 3:
                self.set_index(term, story, count + 1)

    def place(self, post):
        self.join(post, self.best(post, 1) or self.found())

    def review(self, posts):
        merges = []
        for post in posts:
            if post.story.size == 1 and (story := self.best(post, 2)):
                merges.append((post.story.id, story.id))
                self.forget(post.story)
                self.join(post, story)
        groups = self.by_story(posts)
        new = {story: self.new_terms(story, own) for story, own in groups.items()}
        totals = sum(new.values(), Counter())
        for story, own in groups.items():
            is_settled = story.signed_size >= 500
            bursts = {
                term: count
                for term, count in new[story].items()
                if totals[term] >= max(20, len(posts) / 10) and (is_settled or totals[term] > count)
            }
            self.branch(story, own, bursts)
        news = {story: sum_of(own) for story, own in self.by_story(posts).items()}
        self.discount(posts, {t for counts in news.values() for t in counts if counts[t] > 1})
        for counts in news.values():
            for term, count in counts.items():
                self.background[term] += math.sqrt(count)
                self.mass += math.sqrt(count)
        for story, counts in news.items():
            if story.size == 1 and not story.counts and len(counts) <= 16:
                story.counts, story.weights = dict(counts), dict.fromkeys(counts, 1)
                story.signed_size = 1
            else:
                self.sign(story, counts)
        for story in news:
            if story in self.stories and story.size > 1 and (twin := self.twin(story)):
                gone, kept = sorted([story, twin], key=lambda each: (each.size, -each.id))
                if self.stays_apart(gone, kept, max(20, len(posts) / 10)):
                    continue
                merges.append((gone.id, kept.id))
                kept.size, kept.terms = kept.size + gone.size, kept.terms + gone.terms
                kept.rate += gone.rate
                self.forget(gone)
                self.sign(kept, Counter(gone.counts))
        self.age(len(posts))
        return merges

    def discount(self, posts, repeated):
        common = [t for t, count in sum_of(posts).items() if count >= 0.8 * len(posts)]
        before = self.streaks
        self.streaks = Counter({t: before[t] + len(posts) for t in common if t in repeated})
        for term, streak in self.streaks.items():
            count = (streak >= 1_500) * (len(posts) if before[term] >= 1_500 else streak)
            self.background[term] += count
            self.mass += count

    def by_story(self, posts):
        stories = sorted({post.story for post in posts}, key=lambda story: story.id)
        return {story: [post for post in posts if post.story is story] for story in stories}

    def is_new_in(self, story, term, share):
        unknown = min(story.counts.values()) if len(story.counts) == 16 else 0
        before = story.counts.get(term, min(unknown, self.background[term] ** 2))
        return share >= 6 * before / story.signed_size

    def stays_apart(self, small, large, least):
        shares = {term: count / small.signed_size for term, count in small.counts.items()}
        new = {t: w * self.is_new_in(large, t, shares[t]) for t, w in small.weights.items()}
        has_burst = any(new[term] and shares[term] * small.rate >= least for term in new)
        if not (has_burst and large.signed_size >= 500):
            return False
        small.weights = {term: weight / math.hypot(*new.values()) for term, weight in new.items()}
        return True

    def new_terms(self, story, posts):
        counts = {t: c for t, c in sum_of(posts).items() if min(c, story.signed_size) >= 20}
        return Counter(
            {t: c for t, c in counts.items() if self.is_new_in(story, t, c / len(posts))}
        )

    def branch(self, parent, posts, bursts):
        while bursts:
            leader = max(bursts, key=bursts.get)
            beside = sum_of(post for post in posts if leader in post.terms)
            burst = {term for term in bursts if 3 * beside[term] >= bursts[term]}
            bursts = {term: count for term, count in bursts.items() if term not in burst}
            if moving := [p for p in posts if p.story is parent and burst & set(p.terms)]:
                self.break_away(parent, moving, burst)

    def break_away(self, parent, posts, burst):
        child, self.branches = self.found(), self.branches + 1
        child.counts = {term: 0 for term in parent.counts if term not in burst}
        child.weights = dict(child.counts)
        for post in posts:
            for term in post.terms:
                self.set_index(term, parent, max(0, self.indexed(term, parent) - 1))
            parent.add(post, -1)
            child.add(post)
            post.story, child.agent = child, post.agent

    def sign(self, story, counts):
        inherited = {term for term, weight in story.weights.items() if weight == 0}
        counts = Counter(story.counts) + counts
        strengths = {t: (c - 0.5) * math.log1p(self.ratio(t, story, c)) for t, c in counts.items()}
        strengths = {t: s * (1 + 1e-9 * (t not in story.counts)) for t, s in strengths.items()}
        kept = sorted(strengths, key=lambda term: -strengths[term])[:16]
        weights = {term: strengths[term] * (term not in inherited) for term in kept}
        norm = math.hypot(*weights.values()) or 1
        story.counts, story.signed_size = {term: counts[term] for term in kept}, story.size
        story.weights = {term: weight / norm for term, weight in weights.items()}
        for term, count in counts.items():
            is_telling = term in kept and self.ratio(term, story, count) >= 3
            self.set_index(term, story, count * is_telling)

    def twin(self, story):
        others = {s for term in story.counts for count, s in self.index[term] if count > 1}
        cosines = {s: kinship(story, s) for s in others if s is not story and s.rate >= 1}
        best = max(cosines, key=lambda other: (cosines[other], -other.id), default=None)
        return best if best and cosines[best] else None

    def age(self, posts):
        if len(self.stories) > self.most_stories:
            weakest = sorted(self.stories, key=lambda story: (story.rate * story.size, story.id))
            for story in weakest[: len(weakest) - self.most_stories * 3 // 4]:
                self.forget(story)
        for story in self.stories:
            story.rate *= 0.5 ** (posts / 1_000)
        before, self.reviewed = self.reviewed, self.reviewed + posts
        if self.reviewed // self.background_half_life > before // self.background_half_life:
            self.background = Counter({t: c / 2 for t, c in self.background.items() if c >= 2})
            self.mass = sum(sorted(self.background.values()))


def sum_of(posts):
    return Counter(term for post in posts for term in post.terms)


def kinship(first, second):
    small, large = (first, second) if first.size <= second.size else (second, first)
    shared = [term for term in small.counts if term in large.counts and small.weights[term]]
    cosine = sum(small.weights[term] * large.weights[term] for term in shared)
    likeness = sum(
        large.weights[term] ** 2
        * (small.counts[term] / small.signed_size)
        / (large.counts[term] / large.signed_size)
        for term in shared
    )
    is_strand = likeness > 0.6 and large.size >= 2 * small.size
    return cosine if cosine > (0.35 if is_strand else 0.5) else 0
