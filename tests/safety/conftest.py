import numba

# These compile every kernel again. test_bounds.py runs them, in a process that may crash.
collect_ignore_glob = ["test_bounds.py"] if numba.config.BOUNDSCHECK else ["test_random_*.py"]
