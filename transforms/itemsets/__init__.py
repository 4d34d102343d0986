"""Closed and maximal frequent itemsets, from one vertical miner over bitsets."""

from transforms.itemsets.miner import Itemsets, closed_itemsets, maximal_itemsets

__all__ = ["Itemsets", "closed_itemsets", "maximal_itemsets"]
