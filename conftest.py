import os

# A kernel that steps outside an array then fails its test, where it would corrupt memory silently.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
