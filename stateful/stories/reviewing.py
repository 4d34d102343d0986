"""Kernels of a review: learn from the posts since the last one, merge twins, and let time pass."""

from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from stateful.memory.bags import Bags
from stateful.stories.branching import least_burst, stays_apart
from stateful.stories.model import (
    LEAST_RATIO,
    MERGE_COSINE,
    MOST_COUNT,
    SIGNATURE_TERMS,
    STORIES_A_TERM,
    STRAND_COSINE,
    STRAND_LIKENESS,
    StoryModel,
    find_posting,
    pull_of,
    ratio,
    refresh,
    remove_posting,
    set_posting,
)
from transforms.compiled import inner_kernel, lean_kernel

# Beyond this a story's counts are halved. Two such stories and a review's posts fit a posting.
LARGEST_STORY = MOST_COUNT // 3
# One use of a term may be chance, so it counts half in a signature.
_CHANCE_COUNT = 0.5
_NEW_TERM_EDGE = 1 + 1e-9  # only to break ties


class Workspace(NamedTuple):
    """`counts` has a place for every term, and is all zero between uses."""

    counts: NDArray[np.float32]
    terms: NDArray[np.uint32]  # those with a count
    inherited: NDArray[np.uint32]


@lean_kernel
def learn(model: StoryModel, rows: NDArray[np.int64], news: Bags, work: Workspace) -> None:
    """Add each story's new posts, summed in `news`, to the background and to its signature.

    A story adds only the root of a term's count to the background. So a word of many stories is
    common, and that of one story stays its own however large the story grows.
    """
    for entry in news.entries:
        root = np.sqrt(np.float64(entry.count))
        model.background[entry.term] += root
        model.totals[0].mass += root
    for number, row in enumerate(rows):
        entries = news.entries[news.offsets[number] : news.offsets[number + 1]]
        story = model.stories[row]
        if story.size == 1 and not story.signed_terms and len(entries) <= SIGNATURE_TERMS:
            # Most posts stay alone. Theirs are indexed already, and their weights are never read.
            for at, entry in enumerate(entries):
                signed = model.signatures[row, at]
                signed.term, signed.count, signed.weight = entry.term, 1, 1
            story.signed_terms, story.signed_size = len(entries), 1
            continue
        for at, entry in enumerate(entries):
            work.terms[at], work.counts[entry.term] = entry.term, entry.count
        _sign(model, row, work, len(entries))


@lean_kernel
def merge_twins(
    model: StoryModel,
    rows: NDArray[np.int64],
    posts: int,
    work: Workspace,
    merged: NDArray[np.int64],
) -> int:
    """Merge each story with its twin, if it has one. Fill `merged` with pairs of ids; count them.

    The larger keeps its id, or of equals the older. The review has so many `posts`.
    """
    stories, count = model.stories, 0
    for row in rows:
        twin = _twin(model, row, work.counts) if stories[row].size > 1 else -1
        if twin < 0:
            continue
        is_smaller = (stories[row].size, stories[twin].id) < (stories[twin].size, stories[row].id)
        gone_row, kept_row = (row, twin) if is_smaller else (twin, row)
        if stays_apart(model, gone_row, kept_row, least_burst(posts)):
            continue
        gone, kept = stories[gone_row], stories[kept_row]
        merged[count, 0], merged[count, 1] = gone.id, kept.id
        count += 1
        kept.size += gone.size
        kept.terms += gone.terms
        kept.rate += gone.rate
        kept.heat += gone.heat
        kept.alert_size = max(kept.alert_size, gone.alert_size)
        for at in range(gone.signed_terms):
            signed = model.signatures[gone_row, at]
            work.terms[at], work.counts[signed.term] = signed.term, signed.count
        _forget(model, gone_row)
        _sign(model, kept_row, work, int64(gone.signed_terms))
    return count


@lean_kernel
def age(model: StoryModel, kept_rate: float, ended: NDArray[np.int64], lull: float) -> None:
    """Lower every rate, forget the stories of some rows, and stack the unused rows.

    A story whose heat is below `lull` may raise an alert again.
    """
    totals = model.totals[0]
    for row in ended:
        _forget(model, row)
    totals.unused, kept_pull, cooling = 0, pull_of(kept_rate), 1 / totals.post_heat
    for row in range(len(model.stories) - 1, -1, -1):
        story = model.stories[row]
        if story.size:
            story.rate *= kept_rate
            model.appeals[row].pull *= kept_pull
            story.heat *= cooling
            story.alert_size *= story.heat >= lull
        else:
            model.unused[totals.unused] = row
            totals.unused += 1
    totals.heat /= totals.post_heat
    totals.post_heat = 1


@lean_kernel
def _sign(model: StoryModel, row: int, work: Workspace, count: int) -> None:
    """Add the workspace's first `count` terms to a signature, keep the strongest, and index them.

    Of equally strong terms the new come first, each in its order of first use.
    """
    story, signature, (counts, terms, inherited) = model.stories[row], model.signatures[row], work
    heirlooms, first_old = 0, count
    for signed in signature[: story.signed_terms]:
        terms[count] = inherited[heirlooms] = signed.term
        heirlooms += signed.weight == 0
        counts[signed.term] += signed.count
        count += counts[signed.term] > 0
    halves = story.size > LARGEST_STORY
    if halves:
        story.size, story.terms = story.size // 2, story.terms // 2
    refresh(model, row)

    # The old go first, since they are nearly in order, and keep most of the new out.
    length = 0
    for step in range(count):
        is_new = step >= count - first_old
        term = terms[step - (count - first_old) if is_new else first_old + step]
        if counts[term] < 0:
            continue
        uses = np.ceil(counts[term] / 2) if halves else counts[term]
        counts[term] = -1
        weight = (uses - _CHANCE_COUNT) * np.log(1 + ratio(model, term, row, np.float64(uses)))
        weight *= _NEW_TERM_EDGE if is_new else 1
        place = length
        while place and signature[place - 1].weight < weight:
            if place < SIGNATURE_TERMS:
                signature[place] = signature[place - 1]
            place -= 1
        if place < SIGNATURE_TERMS:
            signed = signature[place]
            signed.term, signed.count, signed.weight = term, uses, weight
            length = min(length + 1, SIGNATURE_TERMS)
    story.signed_terms, story.signed_size = length, story.size

    squares = 0.0
    for signed in signature[:length]:
        for term in inherited[:heirlooms]:
            signed.weight *= term != signed.term
        squares += signed.weight**2
    for signed in signature[:length]:
        signed.weight /= np.sqrt(squares) if squares else 1
        if ratio(model, signed.term, row, np.float64(signed.count)) >= LEAST_RATIO:
            counts[signed.term] = 0
            found = find_posting(model, signed.term, row)
            set_posting(model, signed.term, row, int64(signed.count), found)
    for term in terms[:count]:
        if counts[term]:
            counts[term] = 0
            remove_posting(model, term, row)


@inner_kernel
def _twin(model: StoryModel, row: int, places: NDArray[np.float32]) -> int:
    """The active story most like this one, if like enough, among those that repeat its terms.

    `places` has room for every term, and is all zero before and after.
    """
    stories, signatures = model.stories, model.signatures
    best, best_cosine = -1, 0.0
    for place in range(stories[row].signed_terms):
        places[signatures[row, place].term] = place + 1
    for own in signatures[row, : stories[row].signed_terms]:
        for place in range(STORIES_A_TERM):
            posting = model.postings[own.term, place]
            other = int64(posting.story)
            if posting.count < 2:
                break
            if other == row or stories[other].rate < 1:
                continue
            if model.appeals[other].odds == 1:  # here it marks those that have been compared
                model.appeals[other].odds = 0
                cosine = _kinship(model, row, other, places)
                is_older = best >= 0 and stories[other].id < stories[best].id
                if cosine > best_cosine or (cosine == best_cosine and is_older):
                    best, best_cosine = other, cosine
    for own in signatures[row, : stories[row].signed_terms]:
        places[own.term] = 0
        for place in range(STORIES_A_TERM):
            if model.postings[own.term, place].count > 1:
                model.appeals[model.postings[own.term, place].story].odds = 1
    return best


@inner_kernel
def _kinship(model: StoryModel, first: int, second: int, places: NDArray[np.float32]) -> float:
    """The cosine of two stories if they are twins or one is a strand of the other, or else 0.

    `places` has each term's place in the first one's signature, from 1.
    """
    stories, cosine, likeness = model.stories, 0.0, 0.0
    small, large = (
        (first, second) if stories[first].size <= stories[second].size else (second, first)
    )
    for theirs in model.signatures[second, : stories[second].signed_terms]:
        if places[theirs.term]:
            ours = model.signatures[first, int64(places[theirs.term]) - 1]
            one, other = (ours, theirs) if small == first else (theirs, ours)
            if one.weight:
                cosine += one.weight * other.weight
                likeness += other.weight**2 * one.count / other.count
    likeness *= stories[large].signed_size / stories[small].signed_size
    is_strand = likeness > STRAND_LIKENESS and stories[large].size >= 2 * stories[small].size
    return cosine if cosine > (STRAND_COSINE if is_strand else MERGE_COSINE) else 0.0


@inner_kernel
def _forget(model: StoryModel, row: int) -> None:
    model.stories[row].size = 0
    for signed in model.signatures[row, : model.stories[row].signed_terms]:
        remove_posting(model, signed.term, row)
