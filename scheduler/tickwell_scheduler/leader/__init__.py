"""What a node does while it leads. `term.py` ties it together; start reading there.

The words that only the leader uses:

term      One node's time as the leader. Its `Mandate` is its right to write.
turn      One transaction of the loop. Also a job's place in the queue for free slots.
lane      Where an unfinished run lies: one for each job and priority, and one for each executor.
head      The first waiting run of a lane. The `Agenda` holds only these.
session   One executor's stream. The `Roster` admits it, and `adoption` squares it with SQL.
crew      Executors that are alike in everything they offer.
pool      The jobs that the same crews could run.
seat      An executor, as a place for one job's runs.
whole     A run that has been split into shards.
notice    Word that a watched run has ended, or that one is to be killed.
tidings   What one report of an executor's gives the `Recorder` to store.
durable   An executor that outlives its streams, since a speaker such as a bridge holds them for it.
"""
