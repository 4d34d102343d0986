"""A run on a distributed runner, as a series of jobs that pass their data through files."""
