"""How much of a model's weight each feature carries.

A weight is how far the class scores move apart when the feature moves by one deviation
from the centre of the training set.
"""

import numpy as np

from hdlss._utils.arrays import Floats
from hdlss._utils.threads import split_range
from hdlss.classification import BayesianBlockClassifier, BlockLDA, HDLSSClassifier
from hdlss.classification._main import MainClassifier
from hdlss.corex import CorExClassifier
from hdlss.corex._inputs import Inputs

_PROBES_AT_ONCE = 256


def feature_weights(model: MainClassifier) -> Floats:
    """They sum to one."""
    weights = np.zeros(model.n_features_in_)
    if isinstance(model, HDLSSClassifier):
        weights[model._rule.columns] = _apart(model._rule.slopes)
    elif isinstance(model, BlockLDA):
        rule = model._rule.rule
        weights[rule.columns] = _apart(rule.coefficients(model._rule.weights)[0])
    elif isinstance(model, BayesianBlockClassifier):
        _fill_bayesian(model, weights)
    else:
        weights[model._rule.factors.columns] = _probed(model)
    if not weights.any():
        weights = model.support_.astype(np.float64)
    return weights / weights.sum()


def _apart(changes: Floats, axis: int = -1) -> Floats:
    return np.abs(changes - changes.mean(axis=axis, keepdims=True)).sum(axis=axis)


def _fill_bayesian(model: BayesianBlockClassifier, weights: Floats) -> None:
    """From each class's Gaussian, whose curvature tells classes apart too."""
    first = 0
    for law in model._rule.rule.laws:
        precisions = (np.linalg.inv(law.scatter) * law.nu[:, None, None])[:, law.groups]
        slopes = (precisions @ law.centres[..., None])[..., 0]
        bends = np.diagonal(precisions, axis1=2, axis2=3) / 2
        moved = _apart(slopes - bends, axis=1) + _apart(-slopes - bends, axis=1)
        of_blocks = model._rule.weights[first : first + len(law.columns)]
        weights[law.columns] = moved * of_blocks[:, None]
        first += len(law.columns)


def _probed(model: CorExClassifier) -> Floats:
    """By moving each input in turn; a discrete one, to its first and last levels."""
    readout, n_levels = model._rule.readout, model._rule.factors.n_levels
    n_levels = n_levels[model._rule.factors.columns]
    discrete = n_levels > 0
    centre = np.where(discrete, np.nan, 0.0)[:, None]
    baseline = readout.scores(Inputs(centre, n_levels))
    weights = np.zeros(len(n_levels))
    for ends in (np.where(discrete, 0, -1), np.where(discrete, n_levels - 1, 1)):
        for part in split_range(len(n_levels), _PROBES_AT_ONCE):
            probes = np.repeat(centre, part.stop - part.start, axis=1)
            np.fill_diagonal(probes[part], ends[part])
            weights[part] += _apart(readout.scores(Inputs(probes, n_levels)) - baseline)
    return weights
