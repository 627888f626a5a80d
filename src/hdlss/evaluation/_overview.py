"""The whole study as the classifiers would prepare it, for checks and tables."""

from dataclasses import dataclass

import numpy as np

from hdlss._core.inputs import MIXED, Labels, fit_preparation
from hdlss._core.levels import LevelCoder
from hdlss._core.studies.platforms import as_logs
from hdlss._utils.arrays import Floats
from hdlss._utils.warnings import without_data_warnings
from hdlss.evaluation._study import Study
from hdlss.preprocessing._squash import fit_squash
from hdlss.preprocessing.normalizing._faults import find_faults, screened
from hdlss.preprocessing.normalizing._fitting import fit_normalizer
from hdlss.preprocessing.normalizing._kinds import Normalization, choose_kind


@dataclass(frozen=True)
class Overview:
    """``kind`` and ``comparable`` serve the checks, which normalise regardless.

    Aligning studies sees the labels, so ``unlabelled`` is ``prepared`` without that.
    """

    normalization: Normalization
    kind: str | None
    prepared: Floats | None
    comparable: Floats | None
    warnings: list[str]
    unlabelled: Floats | None = None


def overview_of(study: Study, normalize: str | None) -> Overview:
    if (values := study.values) is None:
        return Overview(
            Normalization(None, "X is not all numbers"), None, None, None, []
        )
    names, cohorts = study.samples.tolist(), study.cohorts
    if (
        normalize == "auto"
        and cohorts is not None
        and (logs := as_logs(values, names, cohorts)) is not None
    ):
        prepared = _prepared(study, logs)
        return Overview(MIXED, None, prepared, prepared, [], _squashed(logs))
    choice = choose_kind(values, normalize)
    actual = choice if normalize else choose_kind(values, "auto")
    everything = np.ones(values.shape[1], dtype=bool)
    faults = find_faults(values, names, actual, everything)
    with without_data_warnings():
        sound = screened(values, faults)
    normalizer = fit_normalizer(sound, actual.kind, cohorts)
    normalized = normalizer.apply_by_study(sound, cohorts) if normalizer else sound
    comparable = prepared = _prepared(study, normalized)
    messages = [fault.message for fault in faults]
    if choice.kind != actual.kind:
        normalized, prepared, messages = values, _prepared(study, values), []
    unlabelled = prepared if cohorts is None else _squashed(normalized)
    return Overview(choice, actual.kind, prepared, comparable, messages, unlabelled)


def _squashed(normalized: Floats) -> Floats:
    return fit_squash(normalized)[1]


def _prepared(study: Study, normalized: Floats) -> Floats:
    labels = None
    if study.cohorts is not None:
        labels = Labels(
            study.codes, study.cohorts, np.ones(len(normalized), dtype=bool)
        )
    return fit_preparation(LevelCoder({}), normalized, None, labels, squash=True).X
