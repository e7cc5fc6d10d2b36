"""The processes that an executor starts, for isolated handlers and for scripts.

    child    one process and all that it starts: its output, its end, TERM and then KILL
    groups   finds and signals them
    warden   kills them if the executor dies without a chance to

None is made by a bare fork, which gRPC does not survive.
"""
