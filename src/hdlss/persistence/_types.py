"""The only classes that a model file can name.

Their tags, fields and fitted attributes are part of the format. To change one, raise
the format's version, and convert the older files as they load.
"""

from hdlss.classification import BayesianBlockClassifier, BlockLDA, HDLSSClassifier
from hdlss.classification._block_base import SelectedRule
from hdlss.classification._linear import BlockDiagonalRule, SparsePrecisionRule
from hdlss.classification._posterior import BayesianRule, NormalInverseWishart
from hdlss.classification._ridge_stack import RidgeRule
from hdlss.corex import CorExClassifier
from hdlss.corex._classifier import FactorRule
from hdlss.corex._encoding import Encoding, LevelCoder
from hdlss.corex._learner import FittedFactors
from hdlss.corex._model import Model
from hdlss.corex._readout import Discriminant, StateVote, WithDirectPath
from hdlss.corex._solver import Solution
from hdlss.covariance import BlockStructure
from hdlss.preprocessing._squash import Squash

ESTIMATORS: dict[str, type] = {
    "HDLSSClassifier": HDLSSClassifier,
    "CorExClassifier": CorExClassifier,
    "BlockLDA": BlockLDA,
    "BayesianBlockClassifier": BayesianBlockClassifier,
    "BlockStructure": BlockStructure,
}
RECORDS: dict[str, type] = {
    "squash": Squash,
    "ridge_rule": RidgeRule,
    "selected_rule": SelectedRule,
    "block_diagonal_rule": BlockDiagonalRule,
    "sparse_precision_rule": SparsePrecisionRule,
    "bayesian_rule": BayesianRule,
    "normal_inverse_wishart": NormalInverseWishart,
    "level_coder": LevelCoder,
    "encoding": Encoding,
    "factor_model": Model,
    "factor_solution": Solution,
    "fitted_factors": FittedFactors,
    "factor_rule": FactorRule,
    "discriminant": Discriminant,
    "with_direct_path": WithDirectPath,
    "state_vote": StateVote,
}
