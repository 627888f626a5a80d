"""The constants with which an export checks and prepares a sample."""

from typing import Any

import numpy as np
import pandas as pd

from hdlss._core import admission, expectation, impossible
from hdlss._core.assay import Assay
from hdlss._core.assays import assay_names
from hdlss._core.outcomes.numbers import LEAST_WHOLE_TRUST
from hdlss._core.preparation import Preparation
from hdlss._core.state import AnyModel, fitted_of
from hdlss._utils import scales
from hdlss._utils.arrays import Indices
from hdlss._utils.choices import MIN_COVERAGE
from hdlss._utils.text import LONGEST_ITEM, shortened
from hdlss.exporting._example import input_names
from hdlss.preprocessing._squash import FARTHEST
from hdlss.preprocessing.normalizing import _faults, _intensities, _spectra
from hdlss.preprocessing.normalizing._base import TINY
from hdlss.preprocessing.normalizing._counts import CountNormalizer
from hdlss.preprocessing.normalizing._logs import LogNormalizer

# Each is explained where it is defined.
LIMITS = {
    "tiny": TINY,
    "farthest": FARTHEST,
    "largest_log": scales.LARGEST_LOG,
    "most_negative": scales.MOST_NEGATIVE,
    "logged_unevenness": scales.LOGGED_UNEVENNESS,
    "least_judged": _faults.LEAST_JUDGED,
    "never_zero": _faults.NEVER_ZERO,
    "shallower": impossible.SHALLOWER,
    "least_reads": impossible.LEAST_READS,
    "shrunk": impossible.SHRUNK,
    "least_compared": impossible.LEAST_COMPARED,
    "most_compared": impossible.MOST_COMPARED,
    "rarely": _intensities.RARELY,
    "prior_features": _intensities.PRIOR_FEATURES,
    "never_all_low": _intensities.NEVER_ALL_LOW,
    "degree": _spectra.DEGREE,
    "channels_per_term": _spectra.CHANNELS_PER_TERM,
    "least_channels": _spectra.LEAST_CHANNELS,
    "most_judged": expectation.MOST_JUDGED,
    "largest_square": expectation.LARGEST_SQUARE,
    "least_whole_trust": LEAST_WHOLE_TRUST,
    "least_coverage": admission.LEAST_COVERAGE,
    "least_column_coverage": MIN_COVERAGE,
}
# Each normaliser's name here, and its fields by input and for the whole step.
_NORMALIZERS = {
    CountNormalizer: ("counts", ("weights", "drops_out"), ("pseudo_count",)),
    _intensities.IntensityNormalizer: (
        "intensities",
        ("floor", "low_rate"),
        ("lost_rate", "limit"),
    ),
    _spectra.SpectrumNormalizer: ("spectra", ("positions", "variance"), ()),
    LogNormalizer: ("logs", (), ()),
}


def input_constants(
    model: AnyModel, preparation: Preparation, columns: Indices
) -> pd.DataFrame:
    """A row for each input: what it is, its scaling, and its possible values."""
    names = input_names(model)[columns]
    squash = preparation.squash
    table = pd.DataFrame(
        {
            "name": names,
            "short_name": [shortened(name, LONGEST_ITEM) for name in names],
            "assay": assay_names(preparation.by_assay, preparation.n_features)[columns],
            "is_covariate": np.isin(columns, preparation.covariates),
            "is_reference": np.isin(columns, model.references_),
            "is_measured": preparation.is_measured[columns],
            "is_normalized": preparation.is_normalized[columns],
            "levels": [list(map(str, preparation.levels.get(c, ()))) for c in columns],
            "median": squash.median[columns],
            "spread": squash.spread[columns],
            "mean": squash.mean[columns],
            "sd": squash.sd[columns],
        },
        columns,
    )
    expected = fitted_of(model).expectation
    cap_low, far_low = expected.lower_limits(preparation.is_covariate[expected.columns])
    ranges = {
        "low": expected.low,
        "cap_low": cap_low,
        "cap_high": expected.caps[1],
        "far_low": far_low,
        "far_high": expected.far_ends[1],
        "most_possible": expected.most_possible,
    }
    return table.join(pd.DataFrame(ranges, expected.columns))


def step_constants(
    model: AnyModel, preparation: Preparation, columns: Indices
) -> dict[str, Any]:
    """Each assay's steps, and what a whole sample was like in training."""
    expected = fitted_of(model).expectation
    sizes = iter([] if expected.least_sizes is None else expected.least_sizes)
    assays: list[dict[str, Any]] = [
        _assay(assay, columns) | {"least_size": assay.is_main and next(sizes, 0.0)}
        for assay in preparation.assays
    ]
    return {
        "assays": [assay for assay in assays if len(assay["members"])],
        "is_linear": fitted_of(model).preparation.squash.linear,
        "caps_extremes": expected.least_sizes is not None,
        "may_be_zero": expected.may_be_zero,
        "usual_square": expected.usual,
        "usual_levels": expected.levels,
        "shift_factor": expected.shift_factor,
    }


def _assay(assay: Assay, columns: Indices) -> dict[str, Any]:
    """Its lists are by member. The members are numbered from 1, among the inputs."""
    constants: dict[str, Any] = {
        "name": assay.name,
        "members": np.searchsorted(columns, assay.columns) + 1,
        "kind": assay.normalization.kind or "other",
        "method": "none",
    }
    normalizer = assay.normalizer
    if normalizer is not None:
        constants["method"], by_member, whole = _NORMALIZERS[type(normalizer)]
        shared = "varying", "used", "precision", "profile", "is_part"
        constants |= {n: getattr(normalizer, n) for n in (*shared, *by_member, *whole)}
    studies = assay.study_filter
    if studies is not None and len(studies.directions):
        constants["study_centre"] = studies.centre
        constants["study_weights"] = studies.weights
        constants["study_directions"] = studies.directions.T
    rescaling = assay.rescaling
    if rescaling is not None:
        constants["gain"] = rescaling.gain
        constants["offset"] = rescaling.offset
    return constants
