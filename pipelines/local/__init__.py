"""A run in one process: a stream's feed, clock, ledger and checkpoint, and a corpus's reading."""
