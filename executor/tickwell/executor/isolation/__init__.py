"""Runs `isolate=True` handlers, each in a process that has no other attempt at the time.

    recipe     how a new interpreter comes by the same app
    pool       keeps processes warm, and lends them to attempts
    process    the executor's end of one
    inside     the other end
    messages   what those two say to each other

Messages go over a socket. The log goes over the process's standard output, which is how C code
and children get into it, in the order in which things were written.
"""
