"""The fault test: real processes under load and random faults, held to what the docs promise.

`trial` runs a seeded plan of `faults` against a `cluster` while `load` calls it. Then `checker`
compares the `evidence`: what clients were told, what handlers did, and what SQL holds. `traffic`
makes sure that each feature gave the checker something to judge.
"""
