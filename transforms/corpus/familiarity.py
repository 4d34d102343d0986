"""Tell a document that is unlike a model's corpus by how little that corpus used its words.

A term's familiarity is ln(1 + the sample's documents that have it), and a document's is the mean
over its distinct terms. The sample's own documents, each judged by the others, set the bar.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.corpus.documents import Documents, Sample

_TRIAL_DOCUMENTS = 4_000
_SHARE_REFUSED = 0.005  # of new documents from the very same source
# Terms vary by about a third of the usual familiarity, so this allows two standard errors.
_LEEWAY_SHARE = 0.7


class Familiarity(NamedTuple):
    """A document of n distinct terms is unlike the corpus below `least - leeway / √n`."""

    documents: list[int]  # that have each of the model's terms
    leeway: float
    least: float

    def is_unlike(
        self, documents: Documents, model_terms: NDArray[np.integer]
    ) -> NDArray[np.bool_]:
        """Judge documents that each have a term. `model_terms` is -1 for one that it lacks."""
        counts = documents.counts(len(model_terms))
        uses = np.append(self.documents, 0)[model_terms]
        means, lengths = _means(uses[counts.indices], counts.indptr)
        return means + self.leeway / np.sqrt(lengths) < self.least

    def is_sound(self, terms: int) -> bool:
        uses = np.array(self.documents)
        return bool(
            uses.shape == (terms,)
            and uses.dtype.kind == "i"
            and uses.min() >= 0
            and np.isfinite([self.leeway, self.least]).all()
        )


def learn_familiarity(sample: Sample, terms: pa.StringArray) -> Familiarity:
    """The bar for a model that has these of the sample's terms."""
    counts, known = sample.counts, pc.index_in(terms, sample.terms).to_numpy()
    uses = np.zeros(len(sample.terms), np.int64)
    uses[known] = np.bincount(counts.indices, minlength=len(uses))[known]
    offsets = counts.indptr[: _TRIAL_DOCUMENTS + 1]
    means, lengths = _means((uses[counts.indices[: offsets[-1]]] - 1).clip(min=0), offsets)
    usual = float(np.median(means))
    leeway = _LEEWAY_SHARE * usual
    lowest = np.quantile(means + leeway / np.sqrt(lengths), _SHARE_REFUSED, method="lower")
    # A few documents, or many that are all alike, would set a bar that the usual one fails.
    return Familiarity(uses[known].tolist(), leeway, min(float(lowest), usual))


def _means(
    uses: NDArray[np.integer], offsets: NDArray[np.integer]
) -> tuple[NDArray[np.float64], NDArray[np.integer]]:
    lengths = np.diff(offsets)
    return np.add.reduceat(np.log1p(uses), offsets[:-1]) / lengths, lengths
