"""What a node works out about the cluster for people to look at. The leader needs none of it."""
