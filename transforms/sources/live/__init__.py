"""Posts as they arrive, from a pipe or a growing file."""
