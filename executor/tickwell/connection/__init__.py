"""How the client and the executor reach a node."""
