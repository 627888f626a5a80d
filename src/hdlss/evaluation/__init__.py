"""Honest estimates of accuracy."""
