"""The maximal itemset miner beside mlxtend's fpmax: python -m benchmarks.miner --data DIR

Both get each document's best words, as mfw mines them, and must find the same itemsets.
"""

import math
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from mlxtend.frequent_patterns import fpmax
from scipy.sparse import csr_array

from benchmarks.data import data_parser, read_rows
from benchmarks.markdown import heading, row
from transforms.corpus.documents import Documents
from transforms.itemsets import maximal_itemsets
from transforms.text import TextOptions, tokenize
from transforms.wordsets.mining import USUAL_SUPPORT, best_words

CORPORA = ("sanad_14k", "ant", "reuters_r8")


def transactions(path: Path) -> csr_array:
    tokens = tokenize(pa.array([record["text"] for record in read_rows(path)]), TextOptions())
    terms = tokens.terms.dictionary_encode()
    documents = Documents(tokens.offsets, terms.indices.to_numpy()[tokens.word_ids])
    counts = documents.counts(len(terms.dictionary))
    spread = np.bincount(counts.indices, minlength=counts.shape[1]).clip(min=1)
    return best_words(counts, np.log(counts.shape[0] / spread))


def compare(rows: csr_array, share: float) -> tuple[int, int, float, float]:
    """The support, the number of itemsets, and the seconds that we and fpmax take."""
    support = math.ceil(share * rows.shape[0])
    # fpmax wants a dense table, so neither is timed on the words that are not frequent.
    rows = rows[:, rows.sum(axis=0) >= support]
    table = pd.DataFrame(rows.astype(bool).toarray())
    maximal_itemsets([0, 1], [0], 1)  # loads the compiled kernels
    started = time.perf_counter()
    ours = maximal_itemsets(rows.indptr, rows.indices, support)
    between = time.perf_counter()
    theirs = fpmax(table, min_support=(support - 0.5) / rows.shape[0])
    ended = time.perf_counter()
    if set(map(frozenset, ours.as_dict())) != set(theirs["itemsets"]):
        raise SystemExit(f"The miners disagree: {len(ours):,} itemsets against {len(theirs):,}.")
    return support, len(ours), between - started, ended - between


def main() -> None:
    parser = data_parser(__doc__, "corpora/")
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--min-support", type=float, default=USUAL_SUPPORT, help="a share")
    options = parser.parse_args()
    heading("Corpus", "Support", "Itemsets", "topictide (s)", "fpmax (s)", "Times as fast")
    for name in options.corpora:
        rows = transactions(options.data / "corpora" / f"{name}.jsonl.gz")
        support, count, ours, theirs = compare(rows, options.min_support)
        times = f"{ours:.3f}", f"{theirs:.2f}", f"{theirs / ours:.0f}"
        row(f"`{name}`", support, f"{count:,}", *times)


if __name__ == "__main__":
    main()
