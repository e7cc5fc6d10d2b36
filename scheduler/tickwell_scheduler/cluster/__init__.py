"""A node among other nodes: its clock, its heartbeat, and how it comes to lead."""
