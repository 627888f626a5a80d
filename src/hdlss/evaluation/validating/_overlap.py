"""Finds the samples of a validation cohort that the model was trained on."""

import numpy as np

from hdlss._core.admission import Admitted
from hdlss._core.samples import Samples
from hdlss._core.state import AnyModel, fingerprints_of, in_training
from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.findings import Finding, found, refusal
from hdlss._utils.remarks import naming_samples
from hdlss._utils.text import counted, label_key


def training_overlap(
    model: AnyModel,
    batch: Admitted,
    samples: Samples,
    is_scored: Mask,
    skipped: frozenset[str],
) -> tuple[Mask | None, list[Finding]]:
    """Mark the samples that were in training; None if that is not checked."""
    if "training-overlap" in skipped:
        return None, []
    is_seen = in_training(model, batch.values)
    if is_seen is None:
        return None, []
    findings: list[Finding] = []
    if samples.groups is not None:
        names = [label_key(str(samples.group_names[g])) for g in samples.groups]
        is_named, findings = _by_name(model, batch.values, names, samples, skipped)
        is_seen = np.isin(names, np.array(names)[is_seen | is_named])
    is_seen &= is_scored
    if not is_seen.any():
        return is_seen, findings
    if is_seen.sum() == is_scored.sum():
        raise refusal(
            "training-overlap",
            "Every sample was in the training set, or most were and the rest cannot be "
            "told from them, so this is no validation. Give only new samples or, to "
            "estimate the accuracy from the training set, evaluate it.",
        )
    text = naming_samples(
        counted(is_seen.sum(), "sample was", "samples were")
        + " in the training set, exactly or nearly, or their subjects were",
        samples.ids[is_seen].tolist(),
        ". They were left out of every figure.",
    )
    return is_seen, [*findings, found("training-overlap", text)]


def _by_name(
    model: AnyModel,
    values: Floats,
    names: list[str],
    samples: Samples,
    skipped: frozenset[str],
) -> tuple[Mask, list[Finding]]:
    """Mark the rows whose subject was in training, unless they are mere namesakes."""
    nobody = np.zeros(len(names), dtype=bool)
    fingerprints = fingerprints_of(model)
    if fingerprints is None:
        return nobody, []
    is_named = fingerprints.has_names(names)
    if "own-numbering" in skipped or not fingerprints.are_namesakes(
        values, names, samples.strata
    ):
        return is_named, []
    text = (
        f"{counted(is_named.sum(), 'sample has', 'samples have')} the name of a "
        "training subject, but their labels and profiles are unrelated. This cohort "
        "was taken to number its own subjects."
    )
    return nobody, [found("own-numbering", text)]
