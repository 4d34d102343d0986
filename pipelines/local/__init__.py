"""A stream run in one process: its feed, clock, ledger and checkpoint, and resuming."""
