"""The whole table as the models would prepare it, for checks and tables."""

from dataclasses import dataclass, replace

from hdlss._core.preparing import declare_assays, fit_normalization, fit_scaling
from hdlss._utils.arrays import Floats
from hdlss.evaluation._data import Data
from hdlss.preprocessing._squash import refuse_constant
from hdlss.preprocessing.normalizing._kinds import Normalization, stated_kind


@dataclass(frozen=True)
class Overview:
    """The prepared table, and the faults of its samples as ``warnings``.

    Aligning studies sees the outcome, so ``unlabelled`` is ``prepared`` without that.
    """

    normalization: Normalization
    warnings: list[str]
    prepared: Floats | None = None
    unlabelled: Floats | None = None


def overview_of(data: Data, normalize: str | None) -> Overview:
    """Prepare all the rows, without downsampling any."""
    if data.values is None:
        return Overview(Normalization(None, "X is not all numbers"), [])
    declared = declare_assays(len(data.features), {}, squash=True)
    samples = data.samples
    normalized, values, faults = fit_normalization(
        declared,
        data.values,
        samples,
        normalize,
        stated_kind(data.X),
        data.features,
        None,
    )
    preparation, (prepared, *_) = fit_scaling(normalized, values, samples)
    refuse_constant(preparation.constant, len(values))
    unlabelled = prepared
    if samples.studies is not None:
        as_one_study = replace(samples, studies=None)
        _, (unlabelled,) = fit_scaling(normalized, values, as_one_study)
    warnings = [fault.message for fault in faults]
    return Overview(preparation.normalization, warnings, prepared, unlabelled)
