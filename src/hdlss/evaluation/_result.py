"""An evaluation's tables, joined with their wording."""

from hdlss.evaluation.measuring._findings import Findings
from hdlss.evaluation.wording._text import describe


class Evaluation(Findings):
    """The result of :func:`evaluate`. Print it, or take its tables.

    Attributes
    ----------
    summary : DataFrame
        Indexed by method and metric: ``estimate``, ``low``, ``high`` and ``chance``.
    comparisons : DataFrame
        For each ``method`` and one it is set ``against``: the ``difference`` in
        balanced accuracy, ``low``, ``high``, ``pvalue`` and Holm's ``adjusted_pvalue``.
    permutation : DataFrame
        Indexed by method: ``balanced_accuracy``, its ``null_mean`` under shuffled
        labels, and the ``pvalue``. Empty without permutations.
    null_scores : DataFrame
        Each permutation's balanced accuracy, with a column for each method.
    signature : DataFrame
        The features of ``HDLSSClassifier(max_features=signature_size)`` on all the
        data. Each ``feature`` is "up" or "down" (``direction``) in ``class``, by
        ``effect`` within-class deviations. ``frequency`` is the share of training
        folds that chose it; ``substitutes`` correlate with it by at least 0.7. A
        ``reference`` is no marker, but gives each sample's size.
    signature_values : DataFrame
        Each sample's normalised and squashed values of those features.
    stability : float
        Nogueira's index of the folds' signatures: 1 if all agree, 0 if random.
    size_curve : DataFrame
        Indexed by signature size: ``balanced_accuracy``, ``low``, ``high`` and
        ``stability``.
    warnings : list of str
        Reasons to doubt the figures.
    normalization : Normalization
        The kind of measurement, and why it was chosen.
    normalized_methods : list of str
        The methods that normalise so, within each fold.
    classes, samples : ndarray, Index
        The sorted labels, and X's index or row numbers.
    n_features, n_groups, n_folds, n_repeats, confidence, seed
        The design as it was run. ``n_groups`` is 0 without groups.
    """

    def __repr__(self) -> str:
        return describe(self)
