"""The console: server-rendered pages over the gRPC API. Start at `app.py`.

It has no credential and no state of its own. Each call carries the secret of the viewer's session,
so the node decides what is allowed, and any console can serve any session.
"""
