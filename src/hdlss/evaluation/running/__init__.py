"""Fits the methods on training folds, and gathers their held-out answers."""
