"""The fitted way from a user's table to the matrix that a rule sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from hdlss._core.depth import evened
from hdlss._core.levels import LevelCoder
from hdlss._core.studies.alignment import align
from hdlss._core.studies.filter import StudyFilter
from hdlss._core.studies.platforms import as_logs
from hdlss._core.studies.profile import Profile
from hdlss._core.studies.shift import Rescaling
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.threads import Workers
from hdlss._utils.validation import validate_features
from hdlss.preprocessing._squash import Squash, fit_squash, refuse_huge
from hdlss.preprocessing.normalizing._base import Normalizer
from hdlss.preprocessing.normalizing._faults import (
    Fault,
    find_faults,
    sample_names,
    screened,
)
from hdlss.preprocessing.normalizing._fitting import fit_normalizer, screen_training
from hdlss.preprocessing.normalizing._kinds import Normalization, choose_kind

NOT_NORMALIZED = Normalization(None, "the model was fitted without that step")
MIXED = Normalization(
    None,
    "some studies hold logs. The raw ones were turned into logs for training, and a "
    "new raw cohort needs adapting",
)


@dataclass(frozen=True)
class Preparation:
    """Numbers the discrete columns' levels; normalises and squashes the others."""

    coder: LevelCoder
    squash: Squash
    normalizer: Normalizer | None = None
    normalization: Normalization = NOT_NORMALIZED
    study_filter: StudyFilter | None = None
    rescaling: Rescaling | None = None
    profile: Profile | None = None

    @property
    def n_levels(self) -> NDArray[np.int32]:
        """Of each column; zero for a continuous one."""
        n_levels = np.zeros(len(self.constant), dtype=np.int32)
        n_levels[list(self.coder.levels)] = list(map(len, self.coder.levels.values()))
        return n_levels

    @property
    def is_measured(self) -> Mask:
        """The columns that are neither discrete nor covariates."""
        return ~np.isin(np.arange(len(self.constant)), self.coder.aside)

    @property
    def constant(self) -> Mask:
        return self.squash.constant

    @property
    def varying(self) -> Indices:
        """The columns that are not constant, the continuous ones first."""
        columns = np.flatnonzero(~self.constant)
        return columns[np.argsort(self.n_levels[columns] > 0, kind="stable")]

    def read(self, estimator: BaseEstimator, X: ArrayLike) -> Floats:
        """X as checked numbers, still in its own units."""
        coded = self.coder.code(estimator, X, reset=False)
        return validate_features(estimator, coded, reset=False)

    def faults(self, values: Floats, names: Sequence[object]) -> list[Fault]:
        """What is wrong with the samples, in the result of ``read``."""
        if (fitted := self.normalizer) is None:
            return []
        return find_faults(values, names, self.normalization, fitted.used, fitted)

    def normalize(self, values: Floats) -> Floats:
        """What the squash is applied to."""
        Z = values
        for step in self.normalizer, self.study_filter, self.rescaling:
            Z = Z if step is None else step.apply(Z)
        return Z if Z is values else _restored(Z, values, self.coder.aside)

    def apply(self, values: Floats, needed: Indices | None = None) -> Floats:
        """The rule's matrix, from the result of ``read``.

        If only a few columns are ``needed``, the others may be left at zero.
        """
        Z = self.normalize(values)
        if needed is None or 2 * len(needed) > Z.shape[1]:
            scaled = self.squash.apply(Z)
        else:
            scaled = np.zeros(Z.shape)
            scaled[:, needed] = self.squash.take(needed).apply(Z[:, needed])
        return _with_levels(scaled, values, self.coder)

    def accept(self, estimator: BaseEstimator, X: ArrayLike) -> Floats:
        """As ``read``, with the faults reported and their samples blanked."""
        values = self.read(estimator, X)
        return screened(values, self.faults(values, sample_names(X, len(values))))

    def prepare(self, estimator: BaseEstimator, X: ArrayLike) -> Floats:
        return self.apply(self.accept(estimator, X))

    def without(self, unmeasured: Mask) -> "Preparation":
        """For a cohort that did not measure these features."""
        if self.normalizer is None:
            return self
        return replace(self, normalizer=self.normalizer.without(unmeasured))

    def describe(self) -> list[str]:
        """Each step, as a sentence."""
        steps = [str(self.normalization)]
        if self.normalizer is not None:
            steps.append(self.normalizer.describe())
        if self.study_filter is not None:
            steps.append(
                "Each sample loses the ways in which the training studies differed."
            )
        if self.rescaling is not None:
            steps.append(
                "Each feature is shifted and scaled to suit the laboratory of a cohort "
                f"of {self.rescaling.n_samples:,} samples."
            )
        steps.append(
            "Each feature is standardised."
            if self.squash.linear
            else "Each feature's tails are squashed, and it is standardised."
        )
        if n_discrete := len(self.coder.levels):
            steps.append(f"{n_discrete:,} discrete feature(s) keep their levels.")
        if n_covariates := len(self.coder.covariates):
            steps.append(
                f"{n_covariates:,} covariate(s) stay out of any normalisation."
            )
        if n_constant := self.constant.sum():
            steps.append(f"{n_constant:,} constant feature(s) are left out.")
        return steps


@dataclass(frozen=True)
class Labels:
    """The rows' classes and studies, and the rows that may be learnt from."""

    codes: Indices
    studies: Indices | None
    fitted: Mask


@dataclass(frozen=True)
class Prepared:
    """With studies, ``alone`` has the rows not fitted, as lone samples of new ones."""

    preparation: Preparation
    X: Floats
    alone: Floats | None = None


def fit_preparation(
    coder: LevelCoder,
    values: Floats,
    normalizer: Normalizer | None = None,
    labels: Labels | None = None,
    *,
    squash: bool,
    may_be_constant: bool = False,
    workers: Workers | None = None,
) -> Prepared:
    """For the checked output of ``coder.code``."""
    Z, studies = values, None if labels is None else labels.studies
    if normalizer is not None:
        Z = _restored(normalizer.apply_by_study(values, studies), values, coder.aside)
    if labels is None or labels.studies is None:
        profile = None if labels is None else Profile.fit(Z, labels.codes)
        scaling, X = fit_squash(
            Z,
            linear=not squash,
            may_be_constant=may_be_constant,
            out=None if Z is values else Z,
            workers=workers,
        )
        preparation = Preparation(coder, scaling, normalizer, profile=profile)
        return Prepared(preparation, _with_levels(X, values, coder))

    refuse_huge(Z)
    fitted = labels.fitted
    aligned = align(_measurements(Z, coder), labels.codes, labels.studies, fitted)
    Z, X = _restored(aligned.Z, values, coder.aside), np.empty(values.shape)
    # Aligning unties a sparse feature's zeros, whose tiny range is no measure of it.
    scaling, X[fitted] = fit_squash(
        Z[fitted],
        linear=not squash,
        may_be_constant=may_be_constant,
        least_spread=aligned.deviation,
    )
    X[~fitted] = scaling.apply(Z[~fitted])
    profile = Profile.fit(Z, labels.codes) if fitted.all() else None
    return Prepared(
        Preparation(
            coder, scaling, normalizer, study_filter=aligned.filter, profile=profile
        ),
        _with_levels(X, values, coder),
        _with_levels(
            scaling.apply(_restored(aligned.alone, values[~fitted], coder.aside)),
            values[~fitted],
            coder,
        ),
    )


def fit_normalization(
    coder: LevelCoder,
    values: Floats,
    names: Sequence[object],
    labels: Labels,
    normalize: str | None,
    rng: np.random.RandomState,
) -> tuple[Floats, Normalizer | None, Normalization]:
    """The values to train on, their normaliser, and what was chosen."""
    measured, studies = _measurements(values, coder), labels.studies
    if len(coder.covariates) == values.shape[1]:
        return values, None, Normalization(None, "there are only covariates")
    if (
        normalize == "auto"
        and studies is not None
        and (logs := as_logs(measured, names, studies)) is not None
    ):
        return _restored(logs, values, coder.aside), None, MIXED
    choice = choose_kind(measured, normalize)
    if choice.kind is None:
        return values, None, choice
    measured = screen_training(measured, names, choice)
    normalizer = fit_normalizer(measured, choice.kind, studies)
    if even := evened(measured, labels.codes, studies, choice.kind, normalizer, rng):
        (measured, normalizer), choice = even, replace(choice, evened=True)
    return _restored(measured, values, coder.aside), normalizer, choice


def _measurements(values: Floats, coder: LevelCoder) -> Floats:
    """With gaps for the other columns."""
    if not coder.aside:
        return values
    measured = values.copy()
    measured[:, coder.aside] = np.nan
    return measured


def _with_levels(scaled: Floats, values: Floats, coder: LevelCoder) -> Floats:
    return _restored(scaled, values, list(coder.levels))


def _restored(changed: Floats, values: Floats, columns: list[int]) -> Floats:
    if columns:
        changed[:, columns] = values[:, columns]
    return changed
