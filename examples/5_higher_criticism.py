"""
Sparse and weak signals
=======================

Higher Criticism detects a signal that is spread thinly over many features, and sets a
threshold for keeping them.
"""

from matplotlib import pyplot

from hdlss import plot, stats
from hdlss.datasets import make_sparse_weak
from hdlss.feature_selection import HigherCriticismSelector

sparsity, strength = 0.55, 0.4
X, y = make_sparse_weak(100, 5000, sparsity=sparsity, strength=strength, random_state=0)
selector = HigherCriticismSelector().fit(X, y)
detection = stats.higher_criticism(selector.pvalues_, purpose="detection")
print(f"{selector.get_support().sum()} features kept; p = {detection.pvalue:.3f}")

# %%
# The star marks these data in the phase diagram.

_, (left, right) = pyplot.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
plot.higher_criticism_curve(selector, ax=left)
plot.phase_diagram(ax=right).plot(sparsity, strength, "k*", markersize=12)
pyplot.show()
