"""Tickwell and its peers. Each is a `System`, listed in `bench/__main__.py`."""
