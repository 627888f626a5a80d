"""Prints the seconds that each MRMR peer takes. Run by a Python that has the peers."""

import sys
import time

import numba
import numpy as np
import pandas as pd
from fast_select import mRMR
from mrmr import mrmr_classif

stored, n_chosen = np.load(sys.argv[1]), int(sys.argv[2])
X, y = stored["X"], np.unique(stored["y"], return_inverse=True)[1]
numba.set_num_threads(1)

start = time.perf_counter()
mrmr_classif(pd.DataFrame(X), pd.Series(y), n_chosen, n_jobs=1, show_progress=False)
print("mrmr-selection", time.perf_counter() - start, sep="\t")

# It is given the thirds ready cut, and its compilation is left out.
thirds = X.argsort(axis=0).argsort(axis=0) * 3 // len(X)
mRMR(2, backend="cpu").fit(thirds[:, :20].copy(), y)
start = time.perf_counter()
mRMR(n_chosen, backend="cpu").fit(thirds, y)
print("fast-select", time.perf_counter() - start, sep="\t")
