"""Puts the measurements into words."""
