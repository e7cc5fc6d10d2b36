"""Plays XXL-JOB's admin to its executors, and presents each to the cluster as a durable executor.

A bridge keeps nothing that the cluster cannot tell it again, and this is why that is safe:

- Before an attempt is sent to its executor, a ticket for it is committed as its memo. The cluster
  hands back an attempt that has no ticket, and never one that has. Only the bridge that wrote a
  ticket sends it, and a second time only after a plain refusal. So nothing is started twice.
- A callback names only the attempt. Any bridge can recall its ticket, fetch its log and deliver its
  result, and it answers the callback only after that is committed. So no result is dropped.
- One bridge at a time speaks for an executor. It watches every attempt that has a ticket, and gives
  up on one that the executor has long stopped confirming. So none stays open for ever.
"""
