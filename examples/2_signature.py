"""
A short signature, and a second cohort
======================================

Find out how few genes are enough, then predict a cohort that lacks some of them.
"""

import pandas as pd
from matplotlib import pyplot

import hdlss
from hdlss import plot
from hdlss.datasets import make_sparse_weak

X, y = make_sparse_weak(180, 3000, sparsity=0.65, strength=1.5, random_state=0)
X = pd.DataFrame(X).add_prefix("gene")
study, cohort = slice(80), slice(80, None)
result = hdlss.evaluate(X[study], y[study], verbose=False)

_, (left, right) = pyplot.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
plot.size_curve(result, ax=left)
plot.signature_heatmap(result, ax=right)
pyplot.show()

# %%
# The cohort's genes come in another order, and a fifth of them are absent.

model = hdlss.HDLSSClassifier(max_features=20).fit(X[study], y[study])
new = X[cohort].sample(frac=0.8, axis="columns", random_state=0)
predictor = hdlss.CohortPredictor(model)
print(predictor.match(new))
print("Accuracy:", (predictor.predict(new) == y[cohort]).mean())
