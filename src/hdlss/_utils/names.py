"""The one way in which features are matched by name."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from hdlss._utils.arrays import Indices
from hdlss._utils.text import feature_key


def match_features(wanted: Sequence[str], given: Sequence[str]) -> Indices:
    """Find where each wanted name is among the given ones, or -1.

    An exact match comes first. The names left over then match in any letter case,
    spacing and Ensembl version, if that is one to one. A wanted name that fits several
    columns is refused.
    """
    exact, loose, known = defaultdict(list), defaultdict(list), set(wanted)
    for place, name in enumerate(given):
        exact[name].append(place)
        if name not in known:
            loose[feature_key(name)].append(place)
    n_wanting = Counter(feature_key(name) for name in known if name not in exact)
    places = np.full(len(wanted), -1)
    for at, name in enumerate(wanted):
        found = exact.get(name, [])
        if not found and n_wanting[feature_key(name)] == 1:
            found = loose.get(feature_key(name), [])
        if len(found) > 1:
            raise ValueError(
                f"{len(found)} columns match the feature {name!r}; keep one."
            )
        if found:
            places[at] = found[0]
    return places
