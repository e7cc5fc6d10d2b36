"""One module for each promise. Its `violations` takes a `Case`, and yields sentences."""
