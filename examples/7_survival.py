"""
A survival model, validated
===========================

Fit to one cohort, and get the Cox table and the Kaplan-Meier curves of another.
"""

from matplotlib import pyplot

import hdlss
from hdlss import plot
from hdlss.datasets import make_latent_survival

X, y = make_latent_survival(300, 2000, random_state=0)
model = hdlss.HDLSSSurvival(event_name="death", time_unit="months").fit(
    X[:150], y[:150]
)
result = hdlss.validate(model, X[150:], y[150:])
print(result.cox)

# %%
# The risk groups were cut in the training cohort, so the new one played no part.

plot.risk_group_curves(result)
plot.hazard_ratios(result)
pyplot.show()
