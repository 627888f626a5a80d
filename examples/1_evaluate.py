"""
An honest accuracy
==================

Compare the default classifier with logistic regression on the same folds.
"""

from matplotlib import pyplot
from sklearn.linear_model import LogisticRegression

import hdlss
from hdlss import plot
from hdlss.datasets import make_sparse_weak

X, y = make_sparse_weak(70, 3000, sparsity=0.65, strength=1.0, random_state=0)
methods = [hdlss.HDLSSClassifier(), LogisticRegression()]
result = hdlss.evaluate(X, y, methods, verbose=False)
print(result)

# %%
# On 70 samples the intervals are wide. The other three plots show the first method.

_, axes = pyplot.subplots(2, 2, figsize=(10, 8), layout="constrained")
plot.method_comparison(result, ax=axes[0, 0])
plot.roc_curve(result, ax=axes[0, 1])
plot.calibration_curve(result, ax=axes[1, 0])
plot.confusion_matrix(result, ax=axes[1, 1])
pyplot.show()
