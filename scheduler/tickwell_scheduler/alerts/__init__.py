"""Alerts: `watch.py` opens and closes them, and `courier.py` delivers the news.

Both are duties of the leader that run beside its loop. An alert's change and the news of it are
committed together, and news is deleted only once it has gone. So a failover loses no message, and
repeats one only if it comes between the sending and that deletion.
"""
