"""The tables of a validation. Each kind of outcome is one module."""
