"""A cluster under steady load, and the faults that it is timed through."""
