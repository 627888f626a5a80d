"""
Structure or noise?
===================

With many more features than samples, even noise has large eigenvalues. Only those past
the edge of the Marchenko-Pastur law are structure.
"""

import numpy as np
from matplotlib import pyplot

from hdlss import plot, stats

rng = np.random.default_rng(0)
noise = rng.standard_normal((80, 2000))
factors = 0.12 * rng.standard_normal((80, 3)) @ rng.standard_normal((3, 2000))
cases = {"Noise": noise, "Three factors": noise + factors}

_, axes = pyplot.subplots(1, 2, figsize=(11, 4), layout="constrained")
for (name, X), ax in zip(cases.items(), axes, strict=True):
    plot.eigenvalues(X, ax=ax)
    ax.set_title(f"{name}: sphericity p = {stats.sphericity_test(X).pvalue:.2g}")
pyplot.show()
