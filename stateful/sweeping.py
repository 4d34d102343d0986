"""Forget the words and texts that are of no more use. When this is done never shows in a result."""

import numpy as np

from stateful.books import Books
from stateful.memory.arrays import grown
from stateful.memory.texts import PostTexts

# Each is swept when it has grown to twice its size after the last sweep, plus this.
SPARE_WORDS, SPARE_TEXTS = 50_000, 50_000


def sweep_vocabulary(books: Books) -> None:
    """Keep the words of the posts held, and the terms that the past or the stories know too."""
    vocabulary, agents, entries = books.vocabulary, books.agents, books.agents.held.bags.entries
    count = len(vocabulary.term_hashes)
    if len(vocabulary.words) + count <= 2 * vocabulary.size_after_sweep + SPARE_WORDS:
        return
    words = np.zeros(len(vocabulary.words), np.bool_)
    words[entries["word"]] = True
    past = grown(books.past.roots, count)[:count]
    terms = (past > 0) | (agents.index.terms["prior"][:count] > 0)
    terms[vocabulary.term_of_word[words]] = True
    if books.stories:
        terms |= books.stories.terms_in_use(count)

    new_words, new_terms = vocabulary.keep(words, terms)
    entries["word"], entries["term"] = new_words[entries["word"]], new_terms[entries["term"]]
    books.past.roots = past[terms]
    agents.index = agents.index._replace(terms=agents.index.terms.take(np.flatnonzero(terms)))
    if books.stories:
        books.stories.keep_terms(terms, new_terms)


def sweep_texts(books: Books, texts: PostTexts) -> None:
    """Keep the texts of the posts held, and those that a story may quote."""
    if len(texts.serials) > 2 * texts.size_after_sweep + SPARE_TEXTS:
        texts.keep(np.concatenate([books.agents.held.posts["serial"], books.chronicle.quotable()]))
