import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from tests.transforms.text import slow
from tests.transforms.text.helper import invented_texts, term_lists
from transforms.strings import hash_strings
from transforms.text import TextOptions, borrowing, cleaning, tokenize
from transforms.text.term_cache import TermCache


def pairs(found):
    words, terms = (
        column.take(found.word_ids).to_pylist() for column in (found.words, found.terms)
    )
    both = list(zip(words, terms, strict=True))
    return [both[start:end] for start, end in zip(found.offsets, found.offsets[1:], strict=False)]


@pytest.mark.parametrize("options", [TextOptions(), TextOptions(numbers=True, stem=False)])
def test_agrees_with_the_slow_version(options):
    texts = invented_texts(1, 1500)
    for text, found in zip(texts, pairs(tokenize(pa.array(texts), options)), strict=True):
        assert found == slow.tokens(text, options), text


def test_batches_threads_and_forgetting_change_nothing(monkeypatch):
    texts = invented_texts(2, 600)
    whole = term_lists(texts, stopwords={"bridge"})
    monkeypatch.setattr(borrowing, "CACHE_BYTES", 60_000)
    monkeypatch.setattr(cleaning, "SCAN_BYTES", 500)
    batches = [texts[at : at + 20] for at in range(0, len(texts), 20)]
    with ThreadPoolExecutor(3) as pool:
        parts = list(pool.map(lambda batch: term_lists(batch, stopwords={"bridge"}), batches[::-1]))
    assert [terms for part in parts[::-1] for terms in part] == whole


def test_word_ids_do_not_depend_on_what_was_seen_before():
    options, batch = TextOptions(stopwords={"unseen"}), pa.array(["river flood", "flood bridge"])
    tokenize(pa.array(["bridge flood other"]), options)
    found = tokenize(batch, options)
    assert found.words.to_pylist() == ["river", "flood", "bridge"]
    assert found.word_ids.tolist() == [0, 1, 1, 2]


def test_an_endless_vocabulary_is_forgotten(monkeypatch):
    monkeypatch.setattr(borrowing, "CACHE_BYTES", 200_000)
    options, chance, sizes = TextOptions(stopwords={"endless"}), random.Random(3), []
    for _ in range(20):
        texts = ["".join(chance.choices("abcdefgh", k=12)) for _ in range(500)]
        tokenize(pa.array(texts), options)
        sizes.append(sum(kept.size for kept in borrowing.shelf_of(TermCache, options).idle))
    assert 0 < max(sizes) <= 200_000


def test_any_characters_give_well_formed_tokens():
    chance = random.Random(4)
    codes = [*range(0xD800), *range(0xF900, 0x1FB00), *range(0xE0000, 0xE0200), 0x10FFFF]
    texts = [
        chance.choice(["", "#", "a", "#a", "1"]) + "".join(map(chr, codes[at : at + 3]))
        for at in range(0, len(codes), 3)
    ]
    found = tokenize(pa.array(texts), TextOptions(numbers=True))
    found.term_lists().validate(full=True)
    assert len(found.offsets) == len(texts) + 1
    assert all(term.split() == [term] for term in found.terms.to_pylist())


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (pa.array([], pa.string()), []),
        (pa.chunked_array([], pa.string()), []),
        (pa.array(["", None]), [[], []]),
        (pa.array(["fire", "flood", "storm"])[1:2], [["flood"]]),
        (pa.array(["x &amp;", "rain &amp; wind", "y"])[1:], [["rain", "wind"], []]),
        (pa.chunked_array([["fire"], ["flood"]], pa.large_string()), [["fire"], ["flood"]]),
    ],
)
def test_every_shape_of_column(texts, expected):
    assert tokenize(texts, TextOptions()).term_lists().to_pylist() == expected


def test_tokens_stand_alone():
    found = pickle.loads(pickle.dumps(tokenize(pa.array(["Floods flooded"]), TextOptions())))
    assert found.words.to_pylist() == ["floods", "flooded"]
    assert found.terms.to_pylist() == ["flood", "flood"]
    assert found.term_hashes.tolist() == hash_strings(found.terms).tolist()
