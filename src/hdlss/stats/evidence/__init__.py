"""Each feature's own association with an outcome, and that of sets of features."""
