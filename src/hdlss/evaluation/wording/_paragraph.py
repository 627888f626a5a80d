"""A paper's methods paragraph, from what an evaluation really ran."""

import platform
import re
from importlib.metadata import version

from hdlss._utils.text import counted, in_prose, listed
from hdlss.evaluation._questions import COVARIATES_ALONE, FEATURES_ALONE
from hdlss.evaluation.measuring._panel import MOST_PRACTICAL
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.measuring._validation import ValidationResults
from hdlss.evaluation.wording._kinds import wording_of
from hdlss.evaluation.wording._published import published_methods

_PACKAGES = ("hdlss", "numpy", "scipy", "scikit-learn", "pandas")
_RIDGES = "a stack (Breiman 1996) of ridge regressions (Hoerl and Kennard 1970)"
_WEIGHTED = (
    "on robustly scaled features, weighted by their association with the outcome"
)
_METHODS = {
    "HDLSSClassifier": f"{_RIDGES} {_WEIGHTED}",
    "HDLSSRegressor": f"{_RIDGES} {_WEIGHTED}",
    "HDLSSSurvival": f"{_RIDGES} of deviance residuals {_WEIGHTED}, calibrated by a "
    "proportional-hazards model (Cox 1972)",
    "CorExClassifier": "a classifier on latent factors found by correlation "
    "explanation (after Verghese 2020)",
    "BlockLDA": "linear discriminant analysis on blocks of correlated features (after "
    "Tillander 2013)",
    "BayesianBlockClassifier": "a Bayesian classifier on blocks of correlated "
    "features (after Tillander 2013)",
    "LinearSVM": "a linear support vector machine (Cortes and Vapnik 1995)",
    "ElasticNet": "elastic-net logistic regression (Zou and Hastie 2005)",
    "ElasticNetRegressor": "elastic-net regression (Zou and Hastie 2005)",
    "ElasticNetSurvival": "an elastic-net Cox model (Zou and Hastie 2005)",
    "PLSRegressor": "partial least squares (Wold et al. 2001)",
    "PLSClassifier": "partial least squares discriminant analysis (Wold et al. 2001)",
    "RandomForest": "a random forest (Breiman 2001)",
}
# A capital starts a word, as in StandardScaler, unless it is within an acronym.
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_REMEDIES = {
    "copies": "Duplicated samples were found from their profiles.",
    "replicates": "Replicates were inferred from the samples' correlations.",
    "shared-outcome": "Similar samples of one exact outcome were taken for replicates.",
    "batch": "Batches were aligned, and samples were compared within each.",
    "lacking-assay": "Samples were compared with those that had the same assays.",
    "study-mix": "Samples were compared within each study.",
    "depth": "The samples of each training fold were brought to one depth.",
    "lost-values": "The share missing was equalised in each training fold.",
    "floor": "Features often at the floor were dropped in each training fold.",
    "own-top-features": "As many features as listed were chosen in each training fold.",
}


def versions() -> list[str]:
    libraries = [f"{package} {version(package)}" for package in _PACKAGES]
    return [*libraries, f"Python {platform.python_version()}"]


def methods_paragraph(result: Results) -> str:
    parts = [
        *_data(result),
        *_design(result),
        *_questions(result),
        *published_methods(result),
        *_features(result),
    ]
    cited = "scikit-learn (Pedregosa et al. 2011)"
    software = ", ".join(versions()).replace("scikit-learn", cited)
    return " ".join([*parts, f"We used {software}, with seed {result.seed}."])


def settings(result: Results) -> dict[str, str]:
    """Each method as it would be typed, but for the parts of the first."""
    parts = COVARIATES_ALONE, FEATURES_ALONE
    return {n: typed for n, typed in result.descriptions.items() if n not in parts}


def _turned_off(codes: list[str]) -> list[str]:
    return [f"These checks were turned off: {listed(codes, 30, str)}."] if codes else []


def validation_paragraph(result: ValidationResults) -> str:
    """The methods of a validation."""
    sentences = [
        f"We validated a model on {counted(len(result.predictions), 'sample')}, whose "
        "outcomes played no part in its predictions.",
        f"It was {_method(result.method)}, fitted beforehand (identifier "
        f"{result.model_digest}).",
        "The model was not adapted to this cohort."
        if result.match.adaptation is None
        else "The model was adapted to this cohort, by shifting and scaling each "
        "feature toward its training distribution.",
    ]
    if result.n_sets:
        sentences.append(_matched(result.n_sets))
    n_seen = len(result.in_training)
    if n_seen:
        sentences.append(f"We left out {counted(n_seen, 'sample')} seen in training.")
    if result.n_withheld:
        withheld = counted(result.n_withheld, "sample")
        sentences.append(f"The model gave no answer for {withheld}, which we left out.")
    sentences += _turned_off(result.overruled)
    sentences += wording_of(result).validation_methods(result)
    sentences += published_methods(result)
    if len(result.added_value):
        sentences.append(
            f"It was compared with a model of {in_prose(result.covariates)} alone, "
            "fitted to the same training samples."
        )
    software = (
        [*versions(), f"statsmodels {version('statsmodels')}"]
        if len(result.cox)
        else versions()
    )
    return " ".join([*sentences, f"We used {', '.join(software)}."])


def _matched(n_sets: int) -> str:
    return (
        f"The samples formed {n_sets:,} matched sets. Each normalised value, and any "
        "continuous outcome, was taken less its set's mean, and all tests compared "
        "samples within their sets. Sets of one outcome were left out."
    )


def _data(result: Results) -> list[str]:
    what = wording_of(result).what_was_done(result)
    sentences = [f"We {what} from {result.n_features:,} features."]
    first, *others = map(_method, settings(result).values())
    sentences.append(f"The model was {first}.")
    if others:
        sentences.append(f"It was compared with {in_prose(others)}.")
    kinds = [
        str(normalization.kind) + f" ({name})" * (len(result.normalizations) > 1)
        for name, normalization in result.normalizations.items()
        if normalization.kind is not None
    ]
    if kinds and result.normalized_methods:
        raw = set(result.methods) - {*result.normalized_methods, COVARIATES_ALONE}
        but = f", except for {in_prose(sorted(raw))}" if raw else ""
        sentences.append(
            f"The values were normalised as {in_prose(kinds)} within each training "
            f"fold{but}."
        )
    return sentences


def _method(typed: str) -> str:
    """In words. The report lists each method's exact settings beside the paragraph."""
    kinds = [step.partition("(")[0] for step in typed.split(" then ")]
    *steps, last = (_METHODS.get(kind) or _in_words(kind) for kind in kinds)
    is_whole = "max_features=" not in typed and "sparse=False" not in typed
    if kinds[-1] == "HDLSSRegressor" and is_whole:
        last += ", and of elastic nets (Zou and Hastie 2005)"
    size = re.search(r"^(?:HDLSS|CorEx).*\bmax_features=(\d+)", typed)
    if size:
        last += f", using {size[1]} features"
    return f"{last}, after {in_prose(steps)}" if steps else last


def _in_words(kind: str) -> str:
    words = _WORD_START.split(kind)
    return "the " + " ".join(word if word.isupper() else word.lower() for word in words)


def _design(result: Results) -> list[str]:
    scheme = (
        f"stratified {result.n_folds}-fold cross-validation"
        + f", repeated {result.n_repeats} times" * (result.n_repeats > 1)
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
    if result.n_sets:
        sentences.append(_matched(result.n_sets))
    codes = {finding.code for finding in result.findings}
    sentences += [text for code, text in _REMEDIES.items() if code in codes]
    sentences += _turned_off(result.overruled)
    if len(result.comparisons):
        sentences.append(
            "Methods were compared on the same folds, with a correction for the number "
            "of comparisons (Holm 1979)."
        )
    n_runs = len(result.null_scores)
    if n_runs:
        sentences.append(
            f"One repeat of the cross-validation, on features prepared without the "
            f"outcome, was compared with {n_runs:,} permutations of the outcome."
        )
    return sentences


def _questions(result: Results) -> list[str]:
    sentences = []
    if result.covariates:
        sentences.append(
            "The features' added value is the paired difference between a model of "
            f"them and the covariates ({in_prose(result.covariates)}), joined by "
            "pre-validation (Tibshirani and Efron 2002), and one of the covariates "
            "alone."
        )
    if result.assay_method is not None:
        sentences.append(
            "The assays were weighted within each training fold. Their value is the "
            "paired difference between a model of all, and one of each alone or of all "
            "but one."
        )
    n_columns = len(result.confounders)
    if n_columns:
        sentences.append(
            f"We tested {counted(n_columns, 'other variable')} "
            f"({listed(result.confounders.index.tolist(), 10, str)}) for association "
            f"with the {result.words.noun}."
        )
    sentences += wording_of(result).evaluation_methods(result)
    if len(result.learning_curve):
        sentences.append("A learning curve came from subsampling the training folds.")
    return sentences


def _features(result: Results) -> list[str]:
    sentences = []
    if len(result.feature_table):
        sentences.append(
            f"Each feature was tested by {result.words.feature_test}, given any "
            "covariates and batches, with false discovery rates (Benjamini and "
            "Hochberg 1995)."
        )
    if len(result.enrichment):
        sentences.append(
            "Gene sets were tested against the other features, allowing for their "
            "correlation (Wu and Smyth 2012)."
        )
    if result.signature.empty:
        return sentences
    is_own = result.signature_method == result.methods[0]
    chooser = "the model" if is_own else _RIDGES
    sentences.append(
        f"The signature is the {counted(len(result.signature), 'feature')} that "
        f"{chooser} chose on all samples. Its stability was measured across the folds "
        "(Nogueira et al. 2018)."
    )
    if result.panel is not None:
        sentences.append(
            "The recommended panel is the smallest within one standard error of the "
            f"best of up to {MOST_PRACTICAL} features, and its accuracy was corrected "
            "for that choice (Tsamardinos et al. 2018)."
        )
    return sentences
