"""Limits and plain values that the SDK and the node share. Nothing here does any I/O."""
