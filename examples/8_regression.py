"""
A continuous outcome
====================

Cross-validate a regression, and look at its held-out errors.
"""

from matplotlib import pyplot

import hdlss
from hdlss import plot
from hdlss.datasets import make_latent_regression

X, y = make_latent_regression(100, 2000, random_state=0)
result = hdlss.evaluate(X, y, hdlss.HDLSSRegressor(), verbose=False)
print(result.verdict)

# %%
# Each point was predicted by a model that had not seen it.

_, axes = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
plot.predicted_against_observed(result, ax=axes[0])
plot.residuals(result, ax=axes[1])
pyplot.show()
