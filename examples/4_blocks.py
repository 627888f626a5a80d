"""
From a sparse graph to a block classifier
=========================================

The features form shuffled blocks of five. The graphical lasso finds their edges, and
Cuthill-McKee ordering brings the blocks back together.
"""

from matplotlib import pyplot

from hdlss import BlockLDA, plot
from hdlss.datasets import make_block_gaussian

X, y = make_block_gaussian(
    1100, 100, block_size=5, bayes_error=0.05, shuffle=True, random_state=0
)
model = BlockLDA().fit(X[:100], y[:100])
plot.skeleton(model.structure_)
pyplot.show()

# %%
# Only the blocks that separate the classes are kept. No rule can beat 0.95 on average.

print("Accuracy on new samples:", model.score(X[100:], y[100:]))
plot.block_strengths(model)
pyplot.show()
