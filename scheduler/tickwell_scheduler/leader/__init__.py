"""What a node does while it leads. `term.py` ties it together; start reading there."""
