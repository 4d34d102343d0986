"""A slot's topics: their order, keywords and examples."""
