"""The whole study as a model would see it: checked, and prepared for the tables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hdlss._core.assays import Normalize, assay_columns
from hdlss._core.levels import find_covariates, numbered_levels
from hdlss._core.preparing import Request, declare_assays, fit_scaling
from hdlss._core.samples import Samples
from hdlss._core.study import Sheet, look_at_sheet, look_at_study
from hdlss._utils.arrays import Floats, Indices, as_slice
from hdlss._utils.findings import Finding
from hdlss.evaluation._data import Data, as_floats
from hdlss.preprocessing.normalizing._kinds import Normalization, stated_kinds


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


def overview_of(
    data: Data,
    facts: pd.DataFrame,
    normalize: Normalize,
    overruled: frozenset[str],
    seed: int,
    listed: Indices | None = None,
) -> Overview:
    """Look at the study as ``fit`` does; at its sheet alone, if X holds text.

    If only the ``listed`` features are to be used, no other can leak the outcome.
    """
    if data.values is None:
        sheet = look_at_sheet(data.samples, facts, overruled)
        reason = Normalization(None, "X is not all numbers")
        return Overview({"measurements": reason}, sheet.samples, sheet, sheet.findings)
    levels, covariates = find_covariates(data.whole, list(data.covariate_table))
    raw = as_floats(numbered_levels(levels, data.whole)) if covariates else data.values
    names = getattr(data.whole, "columns", None)
    if names is not None and names.inferred_type != "string":
        names = None
    named = assay_columns(data.whole, data.assays, covariates)
    features = np.delete(np.arange(raw.shape[1]), covariates)
    in_use = None if listed is None else features[listed]
    study = look_at_study(
        declare_assays(raw.shape[1], levels, covariates, named, squash=True),
        Request(raw, names, normalize, stated_kinds(data.X), overruled, in_use),
        data.samples,
        facts,
        np.random.RandomState(seed),
    )
    prepared = unlabelled = study.versions[0]
    if study.samples.studies is not None:
        assays = tuple(replace(a, study_filter=None) for a in study.preparation.assays)
        preparation = replace(study.preparation, assays=assays)
        as_one_study = replace(study.samples, studies=None)
        _, (unlabelled,) = fit_scaling(preparation, study.values, as_one_study)
    return Overview(
        {main.name: main.normalization for main in study.preparation.mains},
        study.samples,
        study.sheet,
        study.findings,
        prepared[:, as_slice(features)],
        unlabelled[:, as_slice(features)],
    )
