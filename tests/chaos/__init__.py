"""The fault test: real processes under load and random faults, held to promises 1 to 5.

`trial` runs a seeded plan of `faults` against a `cluster` while `load` calls it. Then `checker`
compares the `evidence`: what clients were told, what handlers did, and what SQL holds.
"""
