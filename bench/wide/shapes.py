"""What the benchmark and the app must agree on."""

SHARDS = 10
LINES = 20
