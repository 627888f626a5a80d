"""Settles the subjects and the batches of a study that has no outcome."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hdlss._core.measurements import Measurements
from hdlss._core.samples import Samples
from hdlss._core.study import Opened, Study
from hdlss._core.unlabelled import no_outcome
from hdlss._soundness.sheet import sheet_of
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.findings import ACTIONS, overruled
from hdlss._utils.validation import validate_features

# The checks that need no outcome.
CHECKS = {"copies", "replicates", "subject-column", "batch"}


def open_study(
    modules: Any,  # noqa: ANN401
    X: ArrayLike,
    raw: Floats,
    groups: ArrayLike | None,
    cohorts: ArrayLike | None,
    sample_info: pd.DataFrame | None,
) -> Opened:
    """Check the table X, whose numbers are ``raw``, under the modules' parameters."""
    measurements = Measurements.of(
        X,
        raw,
        getattr(modules, "feature_names_in_", None),
        assays=modules.assays,
        normalize=modules.normalize,
        overruled=overruled(modules.overrule) | (ACTIONS.keys() - CHECKS),
    )
    declared = Samples.read(X, raw.shape, no_outcome(len(raw)), groups, cohorts)
    nothing = pd.DataFrame(index=range(len(raw)))
    facts = sheet_of(X, nothing, sample_info, [groups, cohorts])
    rng = np.random.RandomState(0)  # Nothing is drawn without classes to even out.
    return Study.open(measurements, declared, facts, rng)


def settled_design(
    modules: Any,  # noqa: ANN401
    X: ArrayLike,
    groups: ArrayLike | None,
    cohorts: ArrayLike | None,
    sample_info: pd.DataFrame | None,
) -> tuple[Indices | None, Indices | None]:
    """Each row's subject and its batch, as fitted modules' own checks find them."""
    raw = validate_features(modules, X, reset=False)
    samples = open_study(modules, X, raw, groups, cohorts, sample_info).study.samples
    return samples.groups, samples.studies
