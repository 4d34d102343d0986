"""Containers: which files there are, what each holds, and their records in batches."""
