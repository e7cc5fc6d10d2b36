"""All of the node's SQL. Each function takes a `Tx` and does one step of a transaction."""
