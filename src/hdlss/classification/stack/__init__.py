"""The default classifier: a stack of ridge regressions."""
