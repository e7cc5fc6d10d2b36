"""For teams that come from XXL-JOB. All of it is a client of the public API."""
