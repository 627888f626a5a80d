"""A paper's methods paragraph, from what an evaluation really ran."""

import platform
from importlib.metadata import version

from hdlss._utils.text import listed
from hdlss.evaluation._questions import COVARIATES_ALONE, FEATURES_ALONE
from hdlss.evaluation.measuring._discovery import N_SHUFFLES
from hdlss.evaluation.measuring._results import Results

_PACKAGES = ("hdlss", "numpy", "scipy", "scikit-learn", "pandas")
_SOURCES = {
    "HDLSSClassifier": "a stack of ridge regressions on features weighted by F scores",
    "HDLSSRegressor": "a stack of ridge regressions on features weighted by F scores",
    "HDLSSSurvival": "a stack of ridge regressions of deviance residuals, "
    "calibrated by a Cox model",
    "CorExClassifier": "after Verghese 2020",
    "BlockLDA": "after Tillander 2013",
    "BayesianBlockClassifier": "after Tillander 2013",
    "LinearSVM": "Cortes and Vapnik 1995",
    "ElasticNet": "Zou and Hastie 2005",
    "RandomForest": "Breiman 2001",
}
_REMEDIES = {
    "copies": "Duplicated samples were found from their profiles.",
    "replicates": "Replicates were inferred from the samples' correlations.",
    "batch": "Batches were aligned, and samples were compared within each.",
    "lacking-assay": "Samples were compared with those that had the same assays.",
    "study-mix": "Samples were compared within each study.",
    "depth": "Depths were evened out in each training fold.",
    "lost-values": "Lost values were evened out in each training fold.",
    "floor": "Features often at the floor were dropped in each training fold.",
    "own-top-features": "As many features as listed were chosen in each training fold.",
}


def versions() -> list[str]:
    libraries = [f"{package} {version(package)}" for package in _PACKAGES]
    return [*libraries, f"Python {platform.python_version()}"]


def methods_paragraph(result: Results) -> str:
    parts = [*_data(result), *_design(result), *_questions(result), *_features(result)]
    cited = "scikit-learn (Pedregosa et al. 2011)"
    software = ", ".join(versions()).replace("scikit-learn", cited)
    return " ".join([*parts, f"We used {software}, with seed {result.seed}."])


def _data(result: Results) -> list[str]:
    what = f"predicted the outcome of {result.n_samples:,} samples"
    if result.outcome == "survival":
        what = (
            f"predicted the time to an event in {result.n_samples:,} samples "
            f"({result.n_events:,} events)"
        )
    if result.outcome == "class":
        counts = result.labels.value_counts().sort_index().items()
        sizes = listed([f"{n:,} {name}" for name, n in counts], 30, str)
        what = f"classified {result.n_samples:,} samples ({sizes})"
    sentences = [f"We {what} from {result.n_features:,} features."]
    kinds = [
        str(own.kind) + f" ({name})" * (len(result.normalizations) > 1)
        for name, own in result.normalizations.items()
        if own.kind is not None
    ]
    if kinds and result.normalized_methods:
        names = [n for n in result.normalized_methods if n != COVARIATES_ALONE]
        sentences.append(
            f"The values were normalised as {listed(kinds, 20, str)} within each "
            f"training fold, for {listed(names, 30, str)}."
        )
    methods = [
        _method(name, text)
        for name, text in result.descriptions.items()
        if name not in (COVARIATES_ALONE, FEATURES_ALONE)
    ]
    return [*sentences, f"We evaluated {'; '.join(methods)}."]


def _method(name: str, typed: str) -> str:
    source = next((s for kind, s in _SOURCES.items() if f"{kind}(" in typed), None)
    notes = [source] + ([] if typed == f"{name}()" else [typed])
    return f"{name} ({', '.join(filter(None, notes)) or 'default parameters'})"


def _design(result: Results) -> list[str]:
    scheme = (
        f"{result.n_repeats} repeat(s) of stratified {result.n_folds}-fold "
        "cross-validation"
    )
    if result.n_cohorts:
        scheme = f"leaving out each of {result.n_cohorts} studies in turn"
    elif result.n_groups:
        scheme += f", keeping each of {result.n_groups:,} groups within one fold"
    sentences = [
        f"Performance was estimated by {scheme}, with each method fitted afresh to "
        "every training fold.",
        f"The {100 * result.confidence:g}% intervals come from a Bayesian bootstrap "
        "(Rubin 1981), corrected for the folds' overlap (Nadeau and Bengio 2003).",
    ]
    codes = {finding.code for finding in result.warnings}
    sentences += [text for code, text in _REMEDIES.items() if code in codes]
    if result.overruled:
        sentences.append(
            f"These checks were turned off: {listed(result.overruled, 30, str)}."
        )
    if len(result.comparisons):
        sentences.append(
            "Methods were compared on the same folds, with Holm's (1979) correction."
        )
    if n_runs := len(result.null_scores):
        sentences.append(
            f"The whole procedure was rerun on {n_runs:,} permutations of the labels."
        )
    return sentences


def _questions(result: Results) -> list[str]:
    sentences = []
    if result.covariates:
        sentences.append(
            "The features' added value is the paired difference between a model of "
            f"them and the covariates ({listed(result.covariates, 30, str)}), and one "
            "of the covariates alone."
        )
    if result.assay_method is not None:
        sentences.append(
            "The assays were weighted within each training fold. Their value is the "
            "paired difference between a model of all, and one of each alone or of all "
            "but one."
        )
    if n_columns := len(result.confounders):
        sentences.append(
            f"We tested {n_columns:,} other variable(s) for association with the "
            f"{'class' if result.outcome == 'class' else 'outcome'}."
        )
    if result.outcome == "survival":
        sentences.append(
            "Harrell's concordance compares samples within a test fold. Uno's (2011) "
            "concordance, the AUC and the Brier score, at a time of "
            f"{result.horizon:g}, weight samples by the inverse chance of censoring. "
            "Risk groups were cut within each training fold."
        )
    if "weighted_kappa" in result.metrics:
        sentences.append("The grades' agreement is Cohen's quadratic-weighted kappa.")
    if getattr(result, "prevalence", None) is not None:
        sentences.append(
            f"The positive class was {result.positive}; predictive values assume a "
            f"prevalence of {100 * result.prevalence:.3g}%."
        )
    if getattr(result, "requirement", None) is not None:
        measure, level = result.requirement
        sentences.append(
            f"A threshold for a {measure} of {100 * level:g}% was chosen by inner "
            "cross-validation within each training fold."
        )
    if len(result.learning_curve):
        sentences.append("A learning curve came from subsampling the training folds.")
    return sentences


def _features(result: Results) -> list[str]:
    if result.signature.empty:
        return []
    sentences = [
        f"The signature is the {len(result.signature):,} feature(s) that "
        f"{result.signature_method} chose on all samples. Their false discovery rates "
        f"come from {N_SHUFFLES} permutations of the labels (after Tusher et al. "
        "2001), "
        "and their stability across the folds is the index of Nogueira et al. (2018)."
    ]
    if result.panel is not None:
        sentences.append(
            "The recommended panel is the smallest within one standard error of the "
            "best, and its accuracy was corrected for that choice (Tsamardinos et "
            "al. 2018)."
        )
    return sentences
