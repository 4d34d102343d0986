"""Show a ranked topic in its own posts' words: the keywords as written, and examples."""

import numpy as np
from numpy.typing import NDArray

from stateful.memory.bags import Bags
from stateful.ranking.scores import Ranked
from transforms.compiled import kernel

EXAMPLES = 3
_MOST_OVERLAP = 0.5  # the share of two examples' terms that both may have
_CANDIDATES = 200
_FORMS = 16  # ways to write one keyword that are counted
_FORM = np.dtype([("word", np.int64), ("uses", np.int64)])


def words_and_examples(
    bags: Bags, members: NDArray[np.int64], topic: Ranked, scratch: NDArray[np.float32]
) -> tuple[list[int], list[int]]:
    """The commonest word for each keyword, and the posts that say the keywords best."""
    scratch[topic.terms] = np.arange(1, len(topic.terms) + 1)
    forms = np.zeros((len(topic.terms), _FORMS), _FORM)
    merits = _find_keywords(bags, members, topic.weights, scratch, forms)
    scratch[topic.terms] = 0
    words = forms["word"][np.arange(len(forms)), forms["uses"].argmax(axis=1)]

    # Copies have equal merits, so one of each merit is enough.
    _, distinct = np.unique(-merits, return_index=True)
    examples: dict[int, set[int]] = {}
    for post in members[distinct[:_CANDIDATES]].tolist():
        terms = set(bags.of(post)["term"].tolist())
        if all(_overlap(terms, other) <= _MOST_OVERLAP for other in examples.values()):
            examples[post] = terms
            if len(examples) == EXAMPLES:
                break
    return words.tolist(), list(examples)


def _overlap(first: set[int], second: set[int]) -> float:
    return len(first & second) / len(first | second)


@kernel
def _find_keywords(
    bags: Bags,
    members: NDArray[np.int64],
    weights: NDArray[np.float64],
    ranks: NDArray[np.float32],
    forms: NDArray[np.void],
) -> NDArray[np.float64]:
    """Count each keyword's written forms, and return each post's merit as an example."""
    merits = np.zeros(len(members))
    for member, post in enumerate(members):
        entries = bags.entries[bags.offsets[post] : bags.offsets[post + 1]]
        for entry in entries:
            place = np.int64(ranks[entry.term]) - 1
            if place >= 0:
                merits[member] += weights[place]
                for form in forms[place]:
                    if form.uses == 0 or form.word == entry.word:
                        form.word = entry.word
                        form.uses += 1
                        break
        # Favours a sentence over both a bare list of the keywords and a long ramble.
        merits[member] /= np.sqrt(len(entries) + 4 * len(weights))
    return merits
