"""
Modules of features
===================

Find groups of features that rise and fall together, without any outcome.
"""

from matplotlib import pyplot

import hdlss
from hdlss import plot
from hdlss.datasets import make_latent_classification

X, _ = make_latent_classification(100, 600, random_state=0)
modules = hdlss.Modules().fit(X)
print(modules.summary().head())

# %%
# Two hubs of the first module are linked if they stay correlated given the others.

plot.module_links(modules.direct_links(X))
pyplot.show()
