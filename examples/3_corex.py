"""
Latent factors with CorEx-C
===========================

Ten hidden factors drive ten features each, and the first also drives the label.
"""

from matplotlib import pyplot
from sklearn.metrics import adjusted_rand_score

from hdlss import plot
from hdlss.corex import CorExC
from hdlss.datasets import make_latent_classification

X, y, truth = make_latent_classification(
    90, 200, features_per_factor=10, return_truth=True, random_state=0
)
model = CorExC().fit(X, y)
print(model.factor_table(n_features=1).to_string())
print("Adjusted Rand index:", adjusted_rand_score(truth.clusters, model.clusters_))

# %%
# The heat map has a row for each factor. The other 100 features are noise.

_, axes = pyplot.subplot_mosaic("AA;BC", figsize=(10, 7), layout="constrained")
plot.alpha_heatmap(model, ax=axes["A"])
plot.convergence(model, ax=axes["B"])
plot.top_features(model, factor=model.selected_factors_[0], ax=axes["C"])
pyplot.show()
