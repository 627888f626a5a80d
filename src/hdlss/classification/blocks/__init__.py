"""Classifiers that sum over blocks of dependent features (Tillander 2013)."""
