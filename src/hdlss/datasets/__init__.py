"""Simulated data with a known truth, and public data sets."""

from hdlss.datasets._block_gaussian import make_block_gaussian
from hdlss.datasets._latent import make_latent_classification
from hdlss.datasets._measurements import make_counts, make_intensities
from hdlss.datasets._openml import (
    fetch_alon,
    fetch_arcene,
    fetch_gisette,
    fetch_golub,
    fetch_pima,
    fetch_sonar,
)
from hdlss.datasets._outcomes import (
    make_latent_grades,
    make_latent_regression,
    make_latent_survival,
)
from hdlss.datasets._redundant import add_redundant_features
from hdlss.datasets._sparse_weak import make_sparse_weak
from hdlss.datasets._studies import make_studies

__all__ = [
    "add_redundant_features",
    "fetch_alon",
    "fetch_arcene",
    "fetch_gisette",
    "fetch_golub",
    "fetch_pima",
    "fetch_sonar",
    "make_block_gaussian",
    "make_counts",
    "make_intensities",
    "make_latent_classification",
    "make_latent_grades",
    "make_latent_regression",
    "make_latent_survival",
    "make_sparse_weak",
    "make_studies",
]
