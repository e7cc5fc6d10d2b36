"""Runs an app's handlers for the leader.

    link, stream   the connection: dispatches come in, reports go out
    timetable      starts wait here until their time, when the `alarm` rings
    slots          and here until a slot is free, if the leader has overbooked
    runner         holds each attempt from its start to its result, on a task or one of `threads`
    isolation      runs `isolate=True` handlers in `children`, as `programs` does scripts
    reports        results and logs wait here until the leader has committed them
    core           starts these and drains them, for `standalone` or `embedded`

All of it runs on one event loop, apart from `def` handlers, HTTP calls and the writing of logs.

An attempt is always in exactly one of `runner` and `reports`, from the moment that its start is
read until its result is committed. That is what lets a new stream list all that the executor holds,
so that a lost connection neither drops an attempt nor repeats one.
"""
