"""Write a phrase as its documents do. Its terms alone would give "department energy"."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from transforms.lda.phrases import Phrase
from transforms.lda.training import SplitSample
from transforms.text.languages import plain_forms, stop_words
from transforms.text.options import RULES

_LEAST_BARE_SHARE = 0.1  # of the commonest spelling's uses, for one without its particle to win
_ARABIC_PARTICLES = tuple("وفبكل")
_READ_DOCUMENTS = 12  # for each phrase
_GAP = r"(?:[ -][^\W\d_]+){0,3}?[ -]"


def written_phrases(phrases: Sequence[Phrase], split: SplitSample) -> list[str]:
    spelt = [_spelling(phrase, split) for phrase in phrases]
    if split.texts is None:
        return [" ".join(words) for words, _ in spelt]
    rows = sorted({row for _, holders in spelt for row in holders.tolist()})
    texts = dict(zip(rows, split.texts(np.array(rows, np.intp)), strict=True))
    return [with_stop_words(words, [texts[row] for row in own]) for words, own in spelt]


def with_stop_words(words: Sequence[str], texts: Iterable[str]) -> str:
    """The words with what stands between them, if most of the texts agree on that.

    Only the built-in stop words come back. The user's own are never shown.

    >>> with_stop_words(["department", "energy"], ["The Department of Energy said"])
    'department of energy'
    """
    pattern = re.compile(rf"(?<!\w){f'({_GAP})'.join(map(re.escape, words))}(?!\w)", re.I)
    stops = stop_words(RULES).stops
    votes: Counter[tuple[str, ...]] = Counter()
    voters = 0
    for text in texts:
        found = (match.groups() for match in pattern.finditer(" ".join(text.lower().split())))
        usable = (
            gaps
            for gaps in found
            if all(map(stops.get, plain_forms(re.findall(r"\w+", "".join(gaps)))))
        )
        votes.update(set(usable))
        voters += 1
    if votes:
        gaps = min(votes, key=lambda gaps: (-votes[gaps], len("".join(gaps)), gaps))
        if 2 * votes[gaps] > voters:
            return "".join(word + gap for word, gap in zip(words, [*gaps, ""], strict=True))
    return " ".join(words)


def _spelling(phrase: Phrase, split: SplitSample) -> tuple[list[str], NDArray[np.intp]]:
    """A phrase's usual words and, if they are several, some training documents that have them.

    Those are its commonest words, but for a particle that the word before them called for.
    """
    tokens = split.spellings[phrase.starts[:, None] + np.arange(len(phrase.terms))]
    uses = Counter(map(tuple, tokens.tolist())).most_common()
    usual = [
        split.spelt_words.take(list(numbers)).to_pylist()
        for numbers, count in uses
        if count >= _LEAST_BARE_SHARE * uses[0][1]
    ]
    (first, *rest), chosen = usual[0], 0
    if first.startswith(_ARABIC_PARTICLES):
        # In للتعليم the particle has taken the place of the article's first letter.
        bare = f"ا{first[1:]}" if first.startswith("لل") else first[1:]
        chosen = usual.index([bare, *rest]) if [bare, *rest] in usual else 0
    starts = phrase.starts[(tokens == uses[chosen][0]).all(axis=1)]
    holders = np.unique(np.searchsorted(split.training.offsets, starts, side="right") - 1)
    return usual[chosen], holders[: _READ_DOCUMENTS if rest else 0]
