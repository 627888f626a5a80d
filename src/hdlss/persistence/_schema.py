"""Format 2: every class that a model file can name, and what it stores.

A tag or a field may be added, with an ``added`` value for older files. None may change.
"""

from typing import Any

import numpy as np
import pandas as pd

from hdlss._core.fingerprints import Fingerprints
from hdlss._core.inputs import NOT_NORMALIZED, Preparation
from hdlss._core.levels import LevelCoder
from hdlss._core.studies.filter import StudyFilter
from hdlss._core.studies.profile import Profile, ScoreLaw
from hdlss._core.studies.shift import Rescaling
from hdlss._core.threshold import MEASURES, InnerAnswers, Threshold
from hdlss._utils.choices import KINDS
from hdlss.classification import BayesianBlockClassifier, BlockLDA, HDLSSClassifier
from hdlss.classification.blocks._base import SelectedRule
from hdlss.classification.blocks._linear import BlockDiagonalRule, SparsePrecisionRule
from hdlss.classification.blocks._posterior import BayesianRule, NormalInverseWishart
from hdlss.classification.stack._rule import LevelTable, RidgeRule
from hdlss.corex import CorExClassifier
from hdlss.corex._learner import FittedFactors
from hdlss.corex._model import Model
from hdlss.corex._readout import Discriminant, StateVote, WithDirectPath
from hdlss.corex._rule import FactorRule
from hdlss.corex._solver import Solution
from hdlss.covariance import BlockStructure
from hdlss.persistence._checks import (
    ANY,
    NOT_NEGATIVE,
    POSITIVE,
    SHARE,
    SHARE_OR_NAN,
    Check,
    Sizes,
    anything,
    array,
    counts,
    each,
    flag,
    mask,
    names,
    number,
    one_of,
    optional,
    place,
    places,
    require,
    several,
    size,
    square_sparse,
    text,
)
from hdlss.persistence._layout import Layout
from hdlss.preprocessing._squash import Squash
from hdlss.preprocessing.normalizing._counts import CountNormalizer
from hdlss.preprocessing.normalizing._intensities import IntensityNormalizer
from hdlss.preprocessing.normalizing._kinds import Normalization
from hdlss.preprocessing.normalizing._spectra import SpectrumNormalizer


def part(*tags: str) -> Check:
    def check(value: Any, sizes: Sizes) -> None:
        layouts = [PARTS[tag] for tag in tags if type(value) is PARTS[tag].kind]
        require(len(layouts), f"must be a {' or '.join(tags)}")
        layouts[0].check(value, sizes)

    return check


def _levels(value: Any, sizes: Sizes) -> None:
    for column, levels in dict(value).items():
        require(column in range(sizes["features"]), "point beyond the features")
        require(isinstance(levels, pd.Index) and levels.is_unique, "must be distinct")


def _positive_definite(matrices: Any) -> bool:
    return bool(np.linalg.eigvalsh(matrices).min() > 0)


_LINEAR_RULE = {
    "columns": places("columns", among="features"),
    "starts": places("kept blocks", among="columns"),
    "means": array("columns", "classes"),
    "slopes": array("columns", "classes"),
}
_STARTS_RISE = {
    "starts must rise from 0": lambda r: r.starts[0] == 0 and np.diff(r.starts) > 0
}
_CLASS_TABLE = array("factors", "states", "classes", allowed=NOT_NEGATIVE)
_NORMALIZER = {
    "varying": mask("features"),
    "used": mask("features"),
    "precision": array("features", allowed=NOT_NEGATIVE),
    "profile": array("features"),
}

PARTS: dict[str, Layout] = {
    "preparation": Layout(
        Preparation,
        {
            "levels": part("level_coder"),
            "squash": part("squash"),
            "normalizer": optional(
                part("count_normalizer", "intensity_normalizer", "spectrum_normalizer")
            ),
            "normalization": part("normalization"),
            "study_filter": optional(part("study_filter")),
            "rescaling": optional(part("rescaling")),
            "profile": optional(part("profile")),
        },
        renamed={"levels": "coder"},
        added={
            "normalizer": None,
            "normalization": NOT_NORMALIZED,
            "study_filter": None,
            "rescaling": None,
            "profile": None,
        },
    ),
    "study_filter": Layout(
        StudyFilter,
        {
            "centre": array("features"),
            "weights": array("features", allowed=NOT_NEGATIVE),
            "directions": array("directions", "features"),
        },
    ),
    "rescaling": Layout(
        Rescaling,
        {
            "gain": array("features", allowed=POSITIVE),
            "offset": array("features"),
            "n_samples": number(POSITIVE),
        },
    ),
    "profile": Layout(
        Profile,
        {
            "means": array("classes", "features"),
            "deviation": array("features", allowed=NOT_NEGATIVE),
        },
    ),
    "score_law": Layout(
        ScoreLaw,
        {
            "means": array("classes", "classes"),
            "covariance": array("classes", "classes"),
            "spreads": array("classes", allowed=POSITIVE),
            "temperature": number(POSITIVE),
        },
    ),
    "fingerprints": Layout(
        Fingerprints,
        {
            "columns": places("sketched", among="features"),
            "squash": lambda value, sizes: part("squash")(
                value, {"features": sizes["sketched"]}
            ),
            "bits": counts("sketches", "bytes"),
        },
        rules={
            "bits must be rows of 32 bytes": lambda f: (
                f.bits.shape[1] == 32 and f.bits.dtype == np.uint8
            )
        },
    ),
    "normalization": Layout(
        Normalization,
        {
            "kind": one_of(None, *KINDS),
            "reason": text,
            "requested": flag,
            "evened": flag,
        },
    ),
    "count_normalizer": Layout(
        CountNormalizer,
        _NORMALIZER
        | {
            "weights": array("features", allowed=NOT_NEGATIVE),
            "pseudo_count": number(POSITIVE),
        },
    ),
    "intensity_normalizer": Layout(
        IntensityNormalizer,
        _NORMALIZER
        | {
            "floor": array("features"),
            "low_rate": array("features", allowed=SHARE),
            "lost_rate": number(SHARE),
            "limit": number(("below infinity", lambda x: x < np.inf)),
        },
    ),
    "spectrum_normalizer": Layout(
        SpectrumNormalizer,
        _NORMALIZER
        | {
            "positions": array("features"),
            "variance": array("features", allowed=NOT_NEGATIVE),
        },
    ),
    "level_coder": Layout(
        LevelCoder,
        {"levels": _levels, "covariates": several(place("features"))},
        added={"covariates": ()},
    ),
    "inner_answers": Layout(
        InnerAnswers,
        {
            "log_probabilities": array("held out", "classes"),
            "codes": places("held out", among="classes"),
            "rows_a_unit": number(POSITIVE),
        },
    ),
    "threshold": Layout(
        Threshold,
        {
            "positive": place("classes"),
            "log_odds": number(),
            "measure": one_of(*MEASURES),
            "level": number(SHARE),
        },
    ),
    "level_table": Layout(
        LevelTable, {"place": place("columns"), "scores": array("levels", "classes")}
    ),
    "squash": Layout(
        Squash,
        {
            "median": array("features"),
            "spread": array("features", allowed=POSITIVE),
            "mean": array("features"),
            "deviation": array("features", allowed=POSITIVE),
            "constant": mask("features"),
            "linear": flag,
        },
    ),
    "ridge_rule": Layout(
        RidgeRule,
        {
            "columns": places("columns", among="features"),
            "centre": array("columns"),
            "slopes": array("columns", "classes"),
            "intercept": array("classes"),
            "tables": several(part("level_table")),
        },
        added={"tables": ()},
    ),
    "selected_rule": Layout(
        SelectedRule,
        {
            "pvalues": array("blocks", allowed=SHARE),
            "numbers": places("kept blocks", among="blocks"),
            "weights": array("kept blocks"),
            "rule": part(
                "block_diagonal_rule", "sparse_precision_rule", "bayesian_rule"
            ),
        },
        rules={
            "needs a weight for each block": lambda r: (
                not isinstance(r.rule, BayesianRule)
                or sum(len(law.columns) for law in r.rule.laws) == len(r.weights)
            )
        },
    ),
    "block_diagonal_rule": Layout(
        BlockDiagonalRule,
        _LINEAR_RULE | {"covariances": each(array("blocks of a size", "k", "k"))},
        rules=_STARTS_RISE
        | {
            "covariances must be positive definite": lambda r: all(
                map(_positive_definite, r.covariances)
            )
        },
    ),
    "sparse_precision_rule": Layout(
        SparsePrecisionRule,
        _LINEAR_RULE | {"precision": square_sparse("columns")},
        rules=_STARTS_RISE,
    ),
    "bayesian_rule": Layout(
        BayesianRule,
        {
            "laws": each(part("normal_inverse_wishart")),
            "prior_strength": number(POSITIVE),
            "log_evidence": number(ANY),
        },
    ),
    "normal_inverse_wishart": Layout(
        NormalInverseWishart,
        {
            "columns": places("blocks of a size", "k", among="features"),
            "kappa": array("classes", allowed=POSITIVE),
            "centres": array("blocks of a size", "classes", "k"),
            "nu": array("covariances", allowed=POSITIVE),
            "groups": places("classes", among="covariances"),
            "scatter": array("blocks of a size", "covariances", "k", "k"),
        },
        rules={"nu must exceed the block size": lambda r: r.nu > r.columns.shape[1]},
    ),
    "factor_rule": Layout(
        FactorRule,
        {
            "factors": part("fitted_factors"),
            "readout": part("discriminant", "with_direct_path", "state_vote"),
            "class_probabilities": _CLASS_TABLE,
        },
    ),
    "fitted_factors": Layout(
        FittedFactors,
        {
            "columns": places("columns", among="features"),
            "n_levels": counts("features"),
            "solution": part("factor_solution"),
        },
    ),
    "factor_solution": Layout(
        Solution,
        {
            "model": part("factor_model"),
            "posterior": array("states", "factors", "samples", allowed=NOT_NEGATIVE),
            "history": each(number()),
            "converged": flag,
        },
    ),
    "factor_model": Layout(
        Model,
        {
            "log_prior": array("states", "factors"),
            "coefficients": array("coefficient rows", "later states"),
            "inputs": places("pairs", among="columns"),
            "factors": places("pairs", among="factors"),
            "first_rows": places("pairs", among="coefficient rows"),
            "alpha": array("pairs", allowed=NOT_NEGATIVE),
            "label_alpha": array("factors", allowed=NOT_NEGATIVE),
            "anchored": mask("factors"),
            "total_correlation": array("factors"),
        },
    ),
    "discriminant": Layout(
        Discriminant,
        {
            "model": part("factor_model"),
            "weights": array("log-odds", "classes"),
            "intercept": array("classes"),
        },
    ),
    "with_direct_path": Layout(
        WithDirectPath,
        {
            "factors": part("discriminant"),
            "share": number(SHARE),
            "weights": array("continuous columns", "classes"),
            "intercept": array("classes"),
        },
    ),
    "state_vote": Layout(
        StateVote, {"model": part("factor_model"), "table": _CLASS_TABLE}
    ),
}

_CLASSIFIER = {
    "n_features_in_": size("features"),
    "feature_names_in_": names("features"),
    "classes_": names("classes"),
    "class_counts_": optional(counts("classes")),
    "priors_": array("classes", allowed=POSITIVE),
    "temperature_": number(POSITIVE),
    "estimated_error_": number(SHARE_OR_NAN),
    "n_constant_features_": number(NOT_NEGATIVE),
    "support_": mask("features"),
    "references_": places("references", among="features"),
    "normalization_": part("normalization"),
    "cohorts_": anything,
    "preparation": part("preparation"),
    "score_law": optional(part("score_law")),
    "offsets": optional(array("classes")),
    "fingerprints": optional(part("fingerprints")),
    "inner_answers": optional(part("inner_answers")),
    "threshold_": optional(part("threshold")),
}
_ADDED: dict[str, Any] = {
    "class_counts_": None,
    "normalize": None,
    "normalization_": NOT_NORMALIZED,
    "references_": np.arange(0),
    "cohorts_": [],
    "score_law": None,
    "offsets": None,
    "fingerprints": None,
    "inner_answers": None,
    "threshold_": None,
}
_RULES = {
    "priors_ must sum to 1": lambda model: np.isclose(model.priors_.sum(), 1),
    "classes_ must be distinct": lambda model: pd.Index(model.classes_).is_unique,
}
_COEFFICIENTS = {
    "coef_": array("rows", "features", allowed=ANY),
    "intercept_": array("rows", allowed=ANY),
}
_BLOCKS = {
    "blocks_": each(places("k", among="features"), "blocks"),
    "block_names_": each(anything, "blocks"),
    "block_strengths_": array("blocks", allowed=ANY),
    "block_pvalues_": array("blocks", allowed=SHARE),
    "block_support_": mask("blocks"),
    "block_weights_": array("blocks"),
    "structure_": anything,
    "rule": part("selected_rule"),
}


def _classifier(kind: type, fields: dict[str, Check], **added: Any) -> Layout:
    return Layout(kind, _CLASSIFIER | fields, added=_ADDED | added, rules=_RULES)


CLASSIFIERS = {
    "HDLSSClassifier": _classifier(
        HDLSSClassifier,
        _COEFFICIENTS
        | {
            "member_weights_": array("members", allowed=NOT_NEGATIVE),
            "feature_importances_": anything,
            "rule": part("ridge_rule"),
        },
        covariates=None,
    ),
    "BlockLDA": _classifier(BlockLDA, _BLOCKS | _COEFFICIENTS),
    "BayesianBlockClassifier": _classifier(
        BayesianBlockClassifier,
        _BLOCKS
        | {
            "prior_strength_": number(POSITIVE),
            "log_evidence_": number(ANY),
            "selection_": optional(text),
        },
        selection_=None,
    ),
    "CorExClassifier": _classifier(
        CorExClassifier,
        {
            "n_components_": size("factors"),
            "alpha_": array("factors", "features"),
            "mutual_information_": array("factors", "features"),
            "clusters_": array("features", kinds="i"),
            "total_correlation_": array("factors"),
            "total_correlation_history_": array("iterations"),
            "n_iter_": size("iterations"),
            "converged_": flag,
            "label_alpha_": array("factors"),
            "label_mutual_information_": array("factors"),
            "class_probabilities_": _CLASS_TABLE,
            "factors": part("fitted_factors"),
            "state_means": array("features", "states"),
            "favoured_classes": places("factors", among="classes"),
            "rule": part("factor_rule"),
        },
    ),
}
# It may be an unfitted parameter. All its state is public, and none of it predicts.
ESTIMATORS = CLASSIFIERS | {"BlockStructure": Layout(BlockStructure, {})}


def tag_of(value: object) -> str | None:
    """A subclass is stored as the class that it comes from."""
    return next((_TAGS[kind] for kind in type(value).__mro__ if kind in _TAGS), None)


_TAGS = {layout.kind: tag for tag, layout in (ESTIMATORS | PARTS).items()}
