"""LDA by collapsed Gibbs sampling, with topics labelled by their frequent itemsets.

`method` has the settings. `fitting` takes one number of topics from a sample to a model, by way of
`training`, `boilerplate`, `itemsets`, `labels` and `quality`. `comparison` chooses among numbers.
"""

# The ranges of the settings, here so that a command can show them without loading NumPy.
MOST_TOPICS = 1_000
MOST_COMPARED = 12  # numbers of topics in one run
LEAST_PRIOR, MOST_PRIOR = 1e-6, 1e3
MOST_HOLDOUT = 0.9
PRESETS = ("paper",)
