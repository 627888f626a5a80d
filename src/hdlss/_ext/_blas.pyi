# This module has only C-level functions; see _blas.pxd.
