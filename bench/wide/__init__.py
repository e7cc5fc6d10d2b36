"""Each feature at a usual size and at ten times that, to show what grows faster than its work."""
