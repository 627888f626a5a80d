"""Brings raw values and logs of them to one scale, where studies mix the two."""

from collections.abc import Sequence

import numpy as np

from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss._utils.counts import looks_like_counts
from hdlss.preprocessing.normalizing._fitting import fit_normalizer, screen_training
from hdlss.preprocessing.normalizing._kinds import LARGEST_LOG, choose_kind


def are_logs(values: Floats) -> bool:
    sizes = np.abs(values[np.abs(values) > 0])
    if not len(sizes) or sizes.max() > LARGEST_LOG:
        return False
    is_signed = (values < 0).any()
    return bool(is_signed or not (raw_kind(values) or looks_like_counts(sizes)))


def raw_kind(values: Floats) -> str | None:
    """The kind, if it is one that is normalised to logs."""
    kind = choose_kind(values, "auto").kind
    return None if kind == "spectra" else kind


def as_logs(values: Floats, names: Sequence[object], studies: Indices) -> Floats | None:
    """With each raw study normalised by itself, if others are logs; else None."""
    parts = groups_of(studies)
    logged = [are_logs(values[rows]) for rows in parts]
    if all(logged) or not any(logged):
        return None
    logs, is_changed = values.copy(), False
    for rows in parts:
        if raw_kind(values[rows]):
            choice = choose_kind(values[rows], "auto")
            own = screen_training(
                values[rows], [names[r] for r in rows.tolist()], choice
            )
            if (normalizer := fit_normalizer(own, choice.kind)) is not None:
                logs[rows], is_changed = normalizer.apply(own), True
    return logs if is_changed else None
