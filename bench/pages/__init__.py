"""How long the console's pages take in a large cluster."""
