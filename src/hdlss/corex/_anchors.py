"""Makes an anchored factor a summary of the features that follow its class."""

from dataclasses import replace

import numpy as np

from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.threads import Workers
from hdlss.corex._inputs import Inputs
from hdlss.corex._iteration import Structure, iterate
from hdlss.corex._model import Model


def with_first_claim(
    model: Model,
    anchored: Mask,
    inputs: Inputs,
    posterior: Floats,
    structure: Structure,
    workers: Workers,
) -> Model:
    """Share the inputs among the anchored factors as if there were no others.

    A feature that follows the label follows its own group more closely still. By hits,
    the groups thus take the best features, and leave the anchor with those that belong
    nowhere. The tree rule is left alone, as it allows a feature only one factor.
    """
    if structure.tree or not anchored.any():
        return model
    anchors = np.flatnonzero(anchored)
    own = iterate(inputs, None, posterior.take(anchors, axis=1), structure, workers)[0]
    rest = model.of_pairs(~anchored[model.factors])
    return replace(
        model,
        inputs=np.concatenate([rest.inputs, own.inputs]),
        factors=np.concatenate([rest.factors, anchors[own.factors]]),
        alpha=np.concatenate([rest.alpha, own.alpha]),
        first_rows=np.append(rest.first_rows, own.first_rows + len(rest.coefficients)),
        coefficients=np.concatenate([rest.coefficients, own.coefficients]),
    )
