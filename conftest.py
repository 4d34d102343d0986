import os

# A kernel that steps outside an array then fails its test, where it would corrupt memory silently.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

# These import the libraries of extras, and have no doctests.
collect_ignore = ["pipelines/cluster/dask.py", "transforms/storage/s3.py"]
collect_ignore += ["transforms/sources/live/kafka.py", "transforms/sources/live/kafka_client.py"]
