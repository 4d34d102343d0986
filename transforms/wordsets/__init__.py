"""Cluster documents by maximal frequent wordsets, after Salman and Khafaji (2024).

`method.Mfw` is the algorithm, and `beam.ClusterByWordsets` runs it in a pipeline. The choices and
limits are here so that `--help` can show them without importing either.
"""

PRESETS = ("paper",)
SIMILARITIES = ("cosine", "overlap", "jaccard", "euclidean", "manhattan")

MAX_LENGTH = 5
MOST_TOPICS = 200
MOST_CHOSEN = MOST_SUBTOPICS = 50  # clusters without --topics, and sub-topics in a cluster
WORDS_A_DOCUMENT = 30
