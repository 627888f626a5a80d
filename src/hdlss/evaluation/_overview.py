"""The whole study as a model would see it: checked, and prepared for the tables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hdlss._core.assays import Normalize
from hdlss._core.checks import Sheet, look_at_sheet
from hdlss._core.levels import find_covariates, numbered_levels
from hdlss._core.measurements import Measurements
from hdlss._core.preparing import fit_scaling
from hdlss._core.samples import Samples
from hdlss._core.study import Study
from hdlss._utils.arrays import Floats, Indices, as_slice
from hdlss._utils.findings import Finding
from hdlss._utils.threads import Workers
from hdlss.evaluation._data import Data, as_floats
from hdlss.evaluation._values import TestedValues
from hdlss.preprocessing.normalizing._kinds import Normalization, stated_kinds
from hdlss.stack._problem import SHORTLIST


@dataclass(frozen=True)
class Overview:
    """The samples with their subjects and batches, and the prepared features.

    Aligning studies sees the outcome, so ``unlabelled`` is ``prepared`` without that.
    """

    normalizations: dict[str, Normalization]
    samples: Samples
    sheet: Sheet
    findings: list[Finding]
    prepared: Floats | None = None
    unlabelled: Floats | None = None
    tested: TestedValues | None = None


def overview_of(
    data: Data,
    facts: pd.DataFrame,
    normalize: Normalize,
    overruled: frozenset[str],
    seed: int,
    workers: Workers,
    listed: Indices | None = None,
) -> Overview:
    """Look at the study as ``fit`` does; at its sheet alone, if X holds text.

    If only the ``listed`` features are to be used, no other can leak the outcome.
    """
    if data.values is None:
        sheet = look_at_sheet(
            data.samples, facts, data.covariate_table.shape[1], overruled, lambda: None
        )
        reason = Normalization(None, "X is not all numbers")
        return Overview({"measurements": reason}, sheet.samples, sheet, sheet.findings)
    levels, covariates = find_covariates(data.whole, list(data.covariate_table))
    raw = as_floats(numbered_levels(levels, data.whole)) if covariates else data.values
    names = getattr(data.whole, "columns", None)
    if names is not None and names.inferred_type != "string":
        names = None
    features = np.delete(np.arange(raw.shape[1]), covariates)
    measurements = Measurements.of(
        data.whole,
        raw,
        names,
        levels=levels,
        covariates=covariates,
        assays=data.assays,
        normalize=normalize,
        overruled=overruled,
    )
    measurements = replace(
        measurements,
        stated=stated_kinds(data.X),
        listed=None if listed is None else features[listed],
        single=raw.shape[1] > SHORTLIST,
    )
    rng = np.random.RandomState(seed)
    opened = Study.open(measurements, data.samples, facts, rng, workers)
    training = opened.training
    codes = {finding.code for finding in opened.findings}
    unlabelled = training.X
    if training.samples.studies is not None:
        _, (matrix,) = fit_scaling(training.preparation, training.values)
        unlabelled = matrix.values
    return Overview(
        {main.name: main.normalization for main in training.preparation.mains},
        training.samples,
        opened.sheet,
        opened.findings,
        training.X[:, as_slice(features)],
        unlabelled[:, as_slice(features)],
        TestedValues.of(data.features, training, "lost-values" in codes),
    )
