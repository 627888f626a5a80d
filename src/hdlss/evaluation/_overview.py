"""The whole study as the classifiers would prepare it, without its labels."""

from dataclasses import dataclass

import numpy as np

from hdlss._utils.arrays import Floats
from hdlss._utils.warnings import without_data_warnings
from hdlss.evaluation._study import Study
from hdlss.preprocessing._squash import fit_squash
from hdlss.preprocessing.normalizing._faults import find_faults, screened
from hdlss.preprocessing.normalizing._fitting import fit_normalizer
from hdlss.preprocessing.normalizing._kinds import Normalization, choose_kind


@dataclass(frozen=True)
class Overview:
    """``kind`` and ``comparable`` serve the checks, which normalise regardless."""

    normalization: Normalization
    kind: str | None
    prepared: Floats | None
    comparable: Floats | None
    warnings: list[str]


def overview_of(study: Study, normalize: str | None) -> Overview:
    if (values := study.values) is None:
        return Overview(
            Normalization(None, "X is not all numbers"), None, None, None, []
        )
    choice = choose_kind(values, normalize)
    actual = choice if normalize else choose_kind(values, "auto")
    everything = np.ones(values.shape[1], dtype=bool)
    faults = find_faults(values, study.samples.tolist(), actual, everything)
    with without_data_warnings():
        sound = screened(values, faults)
    normalizer = fit_normalizer(sound, actual.kind)
    comparable = fit_squash(normalizer.apply(sound) if normalizer else sound)[1]
    if choice.kind != actual.kind:
        return Overview(choice, actual.kind, fit_squash(values)[1], comparable, [])
    messages = [fault.message for fault in faults]
    return Overview(choice, actual.kind, comparable, comparable, messages)
