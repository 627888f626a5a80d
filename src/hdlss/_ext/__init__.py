"""Compiled kernels. Callers validate values; a kernel checks only shapes."""
