"""Which known sets of genes each module holds more of than chance would give it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.utils.validation import check_is_fitted

from hdlss._utils.estimator import feature_labels
from hdlss._utils.text import feature_key, listed
from hdlss.modules._modules import Modules

# Of the background's features. Smaller sets have no power, and larger ones no meaning.
_SMALLEST_SET, _LARGEST_SET = 5, 500
_SHOWN_FDR = 0.1


def enrichment(
    modules: Modules, gene_sets: Mapping[str, Iterable[str]]
) -> pd.DataFrame:
    """Test each module for each set, by the hypergeometric law.

    The background is the features that could have been in a module, and are in some
    set. Names match in any letter case, and without an assay's prefix; a gene that two
    assays measure counts once. Sets with 5 to 500 genes in the background are tested.

    Parameters
    ----------
    modules : Modules
    gene_sets : mapping from names to lists of features
        Such as :func:`hdlss.io.read_gene_sets` gives.

    Returns
    -------
    DataFrame
        The pairs of a ``module`` and a ``set`` with an ``fdr`` up to 0.1, over all
        pairs: the ``overlap``, ``set_size``, ``fold`` over chance, ``pvalue`` and
        ``genes``.
    """
    check_is_fitted(modules)
    sets = {name: set(map(feature_key, genes)) for name, genes in gene_sets.items()}
    known, names = set().union(*sets.values()), feature_labels(modules)
    prefixes = tuple(f"{assay}:" for assay in modules.assays or ())
    spelt, modules_of = dict[str, str](), defaultdict[str, set[int]](set)
    for column in np.flatnonzero(modules.background_):
        name = str(names[column])
        name = name.partition(":")[2] if name.startswith(prefixes) else name
        if (key := feature_key(name)) in known:
            spelt[key] = name
            modules_of[key] |= {modules.labels_[column]} - {-1}
    places, genes = (
        {key: at for at, key in enumerate(spelt)},
        np.array([*spelt.values()]),
    )
    found = {
        name: sorted(places[g] for g in own if g in places)
        for name, own in sets.items()
    }
    found = {
        n: own for n, own in found.items() if _SMALLEST_SET <= len(own) <= _LARGEST_SET
    }
    if not found:
        raise ValueError(
            f"No gene set has {_SMALLEST_SET} to {_LARGEST_SET} of the features. Those "
            f"are named like {listed(names.tolist(), 3)}, and the sets' genes like "
            f"{listed(sorted(known), 3)}. Name them alike (`feature_column=`)."
        )
    in_set = _marks(list(found.values()), len(genes))
    in_module = _marks([sorted(modules_of[key]) for key in spelt], modules.n_modules_)
    overlaps = (in_set @ in_module).toarray()
    own_set, module = np.indices(overlaps.shape).reshape(2, -1)
    overlap, set_size = overlaps.ravel(), in_set.sum(axis=1)[own_set]
    module_size, pvalues = in_module.sum(axis=0)[module], np.ones(len(module))
    expected = set_size * module_size / len(genes)
    more = overlap > expected  # The others' p-values are about a half or above.
    # Many pairs have the same three counts, and SciPy takes long over each.
    counts, repeats = np.unique(
        np.column_stack([overlap, set_size, module_size])[more],
        axis=0,
        return_inverse=True,
    )
    tails = stats.hypergeom.sf(counts[:, 0] - 1, len(genes), counts[:, 1], counts[:, 2])
    pvalues[more] = tails[repeats.ravel()]
    table = pd.DataFrame(
        {
            "module": module,
            "set": np.array(list(found), dtype=object)[own_set],
            "overlap": overlap,
            "set_size": set_size,
            "fold": overlap / np.maximum(expected, 1e-12),
            "pvalue": pvalues,
            "fdr": stats.false_discovery_control(pvalues) if len(pvalues) else pvalues,
        }
    )
    table = table[table["fdr"] <= _SHOWN_FDR].sort_values(
        ["module", "pvalue"], ignore_index=True
    )
    is_member = in_module.toarray() > 0
    table["genes"] = [
        genes[found[name]][is_member[found[name], number]].tolist()
        for number, name in zip(table["module"], table["set"], strict=True)
    ]
    return table


def _marks(lists: list[list[int]], width: int) -> sparse.csr_array:
    """A row for each list, with a one in each of its columns."""
    starts = np.cumsum([0, *map(len, lists)])
    columns = np.array([column for own in lists for column in own], np.intp)
    return sparse.csr_array(
        (np.ones(len(columns), int), columns, starts), (len(lists), width)
    )
