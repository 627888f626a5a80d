"""Removes from each sample what its measurement added: depth, loading, a baseline."""
