"""What is done to runs by both the API and the leader."""
