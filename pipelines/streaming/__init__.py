"""A stream run on any runner: its choices, its sorting pass, its counts and its folder."""
