"""The benchmark. `python -m bench --help` says how to run it."""
