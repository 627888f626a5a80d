"""The one validation of an outcome, which files and Python both pass through."""
