"""The four classifiers that take raw data with gaps, and that can be saved."""

from typing import TypeAlias

from sklearn.utils.validation import check_is_fitted

from hdlss.classification._bayesian import BayesianBlockClassifier
from hdlss.classification._block_lda import BlockLDA
from hdlss.classification._default import HDLSSClassifier
from hdlss.corex import CorExClassifier

MainClassifier: TypeAlias = (
    HDLSSClassifier | CorExClassifier | BlockLDA | BayesianBlockClassifier
)
MAIN_CLASSIFIERS = (HDLSSClassifier, CorExClassifier, BlockLDA, BayesianBlockClassifier)


def check_main(model: object, user: str) -> None:
    """Raise unless this is one of them, fitted."""
    if type(model) not in MAIN_CLASSIFIERS:
        names = ", ".join(kind.__name__ for kind in MAIN_CLASSIFIERS)
        raise TypeError(f"{user} takes one of {names}; not {type(model).__name__}.")
    check_is_fitted(model)
