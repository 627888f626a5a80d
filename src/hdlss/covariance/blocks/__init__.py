"""Blocks of dependent features: learning them, taking them as given, testing them."""
