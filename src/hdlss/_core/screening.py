"""Checks a new cohort against what a model's training set looked like.

Each sample is judged alone, so that a cohort of one is checked like any other. A larger
cohort can also show a shift that is too small to see in one sample.
"""

import numpy as np
import pandas as pd

from hdlss._core.adaptation import LEAST_TO_ADAPT, shift_of
from hdlss._core.admission import LEAST_COVERAGE, Admitted
from hdlss._core.checks import look_at_profiles, look_at_sheet
from hdlss._core.matrix import Matrix
from hdlss._core.measurements import Measurements
from hdlss._core.samples import Samples
from hdlss._core.state import AnyModel, with_state
from hdlss._utils.arrays import Floats, Mask, take_features
from hdlss._utils.findings import Finding
from hdlss._utils.remarks import naming_samples
from hdlss._utils.text import counted
from hdlss.preprocessing._squash import Squash

# Among fewer values, one sign of another scale can arise by chance, so both are needed.
_LEAST_VALUES = 10
# Of a sample's mean value, and of its typical feature, to the training set's.
_MOST_RATIO = 4.0
_MOST_TYPICAL_RATIO = 2.0
# The median distance from the training centres, in SDs; it is 0.7 for a usual sample.
# A rare class lies far out in a panel's markers.
_MOST_DISTANCE = 2.0
_MOST_PANEL_DISTANCE = 3.0
# A cohort's shift in SDs, after so many standard errors are put down to chance.
_MOST_SHIFT = 0.25
_DOUBT = 5


def measuring_only(model: AnyModel, is_present: Mask) -> AnyModel:
    """A copy for a cohort that lacks the other features. None of them counts as low."""
    is_kept = is_present | ~model._preparation.is_measured
    for members in model._preparation.by_assay.values():
        is_kept[members] |= not is_present[
            members
        ].any()  # Every sample then lacks the assay.
    kept = np.flatnonzero(is_kept)
    return with_state(model, preparation=model._preparation.subset(kept))


def screen_cohort(
    model: AnyModel, X: pd.DataFrame, is_adapted: bool, min_coverage: float
) -> tuple[Admitted, list[str]]:
    """Admit the samples, and list the reasons to doubt its predictions.

    A low ``min_coverage`` also lowers the share of the weight that a call needs.
    """
    preparation = model._preparation
    ids = X.index.tolist()
    admitted = model._admit(X, None, min(min_coverage, LEAST_COVERAGE))
    values = admitted.values
    Z = preparation.normalize(admitted.sound)
    if admitted.is_withheld.any():  # Those have been told of already.
        Z = np.where(admitted.is_withheld[:, None], np.nan, Z)
    compared = np.flatnonzero(model.support_ & preparation.is_measured)
    is_panel = len(compared) < model.n_features_in_ / 2
    warnings = _scale_warnings(
        take_features(preparation.squash, compared),
        Z[:, compared],
        _MOST_PANEL_DISTANCE if is_panel else _MOST_DISTANCE,
        ids,
    )
    whole = model._record.whole_table
    if whole and not (warnings or preparation.is_rescaled):
        # A panel's few features may hide what the whole table shows.
        whole = whole.subset(np.flatnonzero(~np.isnan(values).all(axis=0)))
        rows = np.where(
            whole.is_measured & ~whole.constant, whole.normalize(values), np.nan
        )
        warnings += _scale_warnings(whole.squash, rows, _MOST_DISTANCE, ids)
    if not (is_adapted or warnings):
        warnings += _shift_warnings(model, Z)
    return admitted, admitted.warnings() + warnings


def look_at_cohort(
    model: AnyModel,
    batch: Admitted,
    samples: Samples,
    facts: pd.DataFrame,
    skipped: frozenset[str],
) -> tuple[Samples, list[Finding]]:
    """Check a labelled cohort as a study, under the model's own preparation."""
    preparation = model._preparation
    if model.support_.mean() < 0.5:  # A panel's total differs by class, by design.
        skipped |= {"artefact"}
    names = model.feature_names_in_
    measurements = Measurements(batch.values, names, preparation, overruled=skipped)
    is_feature = model.support_ & ~preparation.is_covariate
    sheet = look_at_sheet(samples, facts, 0, skipped, lambda: batch.rows[:, is_feature])
    sheet = sheet.with_assays_measured(measurements)
    prepared = Matrix(batch.rows)
    return look_at_profiles(preparation, measurements, prepared, samples, sheet)


def _shift_warnings(model: AnyModel, Z: Floats) -> list[str]:
    shift = (
        shift_of(model, Z)
        if (~np.isnan(Z)).any(axis=1).sum() >= LEAST_TO_ADAPT and not model.matched_
        else None
    )
    if shift is None or shift.beyond(_DOUBT) < _MOST_SHIFT**2:
        return []
    return [
        "This cohort has shifted from the training data, by "
        f"{np.sqrt(shift.size):.2f} standard deviations in the typical feature, as "
        "another laboratory's would. The samples' ranking may hold while their "
        "predictions are all off one way. To remove the shift, pass `adapt=True`."
    ]


def _is_general(x: Floats, squash: Squash) -> bool:
    """Whether the typical feature is off too: in mixed units, a few rule the mean."""
    steady = ~np.isnan(x) & (np.abs(squash.median) > squash.spread)
    if steady.sum() < _LEAST_VALUES:
        return True
    ratio = np.median(np.abs(x[steady] / squash.median[steady]))
    return not 1 / _MOST_TYPICAL_RATIO <= ratio <= _MOST_TYPICAL_RATIO


def _scale_warnings(
    squash: Squash, Z: Floats, most_distance: float, ids: list[object]
) -> list[str]:
    usual = np.hypot(squash.median, squash.spread)
    odd = {}
    for row, x in enumerate(Z):
        seen = ~np.isnan(x)
        if not seen.any():
            continue
        size = np.abs(x[seen]).mean()
        expected = usual[seen].mean()
        distance = np.median(np.abs(squash.apply(x)[seen]))
        is_resized = not 1 / _MOST_RATIO <= size / expected <= _MOST_RATIO
        signs = distance > most_distance, is_resized and _is_general(x, squash)
        if all(signs) or (any(signs) and seen.sum() >= _LEAST_VALUES):
            odd[row] = size, expected, distance
    if not odd:
        return []
    size, expected, distance = np.median(list(odd.values()), axis=0)
    cause = "They may come from another platform or normalisation"
    if not 1 / _MOST_RATIO <= size / expected <= _MOST_RATIO:
        cause = "One set may be on a log scale and the other raw, or in other units"
    if 2 * len(odd) < len(Z):
        cause += "; or, as most samples agree, these may just be odd or poor ones"
    return [
        naming_samples(
            f"The scale differs from the training data's in {len(odd):,} of "
            f"{counted(len(Z), 'sample')}",
            [ids[row] for row in odd],
            f": values are about {size:.3g} in size, against {expected:.3g}, and lie "
            f"{distance:.1f} standard deviations from the training centres. {cause}. "
            "Their predictions are not to be trusted until they are processed as the "
            "training data were, or the model is adapted to them with `adapt=True`.",
            most=3,
        )
    ]
