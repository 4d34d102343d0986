"""Find the posts that have all of some words, by the run's own terms."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transforms.errors import UserError
from transforms.output.datasets import read_parts
from transforms.output.manifest import Manifest
from transforms.text import TextOptions, Tokens, tokenize

_ENOUGH_USES = 200  # of a word, to tell its usual term


def matching(
    tables: Iterator[pa.Table], query: str, folder: str, manifest: Manifest
) -> Iterator[pa.Table]:
    options = TextOptions.from_json(manifest.settings["text"])
    asked = tokenize(pa.array([query.encode(errors="replace")], pa.string()), options)
    if not len(asked.word_ids):
        raise UserError(
            f"--match {query!r} has no word that is counted: stop words, numbers, links and "
            "handles are not. Give other words."
        )
    terms = _usual_terms(asked, folder, options)
    for table in tables:
        tokens = tokenize(table["text"], options)
        posts = np.repeat(np.arange(len(table)), np.diff(tokens.offsets))
        found = np.ones(len(table), np.bool_)
        for word, term in terms.items():
            is_form = (tokens.term_hashes == term) | np.asarray(pc.equal(tokens.words, word))
            found &= np.bincount(posts[is_form[tokens.word_ids]], minlength=len(table)) > 0
        yield table.filter(found)


def _usual_terms(asked: Tokens, folder: str, options: TextOptions) -> dict[str, int]:
    """A word alone may seem to be of another language, and so have another stem, than in posts."""
    terms = dict(zip(asked.words.to_pylist(), asked.term_hashes.tolist(), strict=True))
    uses: dict[str, Counter[int]] = {word: Counter() for word in terms}
    for part in read_parts(folder, "assignments", ["text"]):
        wanted = [word for word in terms if uses[word].total() < _ENOUGH_USES]
        if not wanted:
            break
        for word in wanted:
            texts = part["text"].filter(pc.match_substring(part["text"], word, ignore_case=True))
            tokens = tokenize(texts, options)
            is_word = np.asarray(pc.equal(tokens.words, word))[tokens.word_ids]
            uses[word].update(tokens.term_hashes[tokens.word_ids[is_word]].tolist())
    return {word: max(own, key=own.__getitem__, default=terms[word]) for word, own in uses.items()}
