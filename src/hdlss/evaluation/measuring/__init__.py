"""Turns held-out answers into scores, intervals and tables. It fits nothing."""
