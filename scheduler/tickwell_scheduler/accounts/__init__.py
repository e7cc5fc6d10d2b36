"""Users: their roles, passwords, sessions and links."""
