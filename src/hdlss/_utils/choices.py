"""Choices and limits that the command line shows. This imports nothing heavy."""

KINDS = ("counts", "proportions", "intensities", "spectra")
# The key in a DataFrame's ``attrs`` under which its source states its kind.
KIND_ATTRIBUTE = "hdlss_kind"
# There too: what a feature is if the file does not list it, "zero" or "missing".
UNLISTED_ATTRIBUTE = "hdlss_unlisted"
# A narrower table shows too little of its kind, and is often a clinical one.
LEAST_FEATURES = 50
IN_ROWS = "samples-in-rows"
IN_COLUMNS = "samples-in-columns"
ORIENTATIONS = ("auto", IN_ROWS, IN_COLUMNS)
MIN_COVERAGE = 0.5
MOST_REPEATS = 1000
MOST_PERMUTATIONS = 100_000
LONGEST_SIGNATURE = 10_000
METHODS = {
    "hdlss": "HDLSSClassifier",
    "corex": "CorExClassifier",
    "block-lda": "BlockLDA",
    "bayesian": "BayesianBlockClassifier",
    "svm": "Linear SVM",
    "elastic-net": "Elastic net",
    "random-forest": "Random forest",
    "pls": "Partial least squares",
}
BASELINES = ("svm", "elastic-net", "random-forest", "pls")
# The default model of each outcome.
DEFAULT_NAMES = {
    "class": "HDLSSClassifier",
    "number": "HDLSSRegressor",
    "survival": "HDLSSSurvival",
}
# Statistics offices commonly withhold what is known of fewer than five people.
SMALLEST_CELL = 5
# The most values that are read. 2 GB as numbers: 5,000 samples by 50,000 features.
MAX_CELLS = 250_000_000
