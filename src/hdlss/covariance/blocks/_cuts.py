"""Orders the skeleton by Cuthill-McKee, and cuts the order into blocks."""

import itertools

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

from hdlss._utils.arrays import Floats, Indices, groups_of


def ordered_blocks(weights: sparse.csr_array, max_size: int) -> list[Indices]:
    """The graph's components, largest first, each in order and cut to ``max_size``."""
    # Isolated features stay out, or they would sway how the order's ties fall.
    is_linked = np.diff(weights.indptr) > 0
    linked = np.flatnonzero(is_linked)
    singles = list(np.flatnonzero(~is_linked)[:, None])
    if not len(linked):
        return singles
    graph = weights[linked][:, linked]
    order = reverse_cuthill_mckee(graph, symmetric_mode=True)[::-1]
    labels = connected_components(graph, directed=False)[1]
    components = [order[places] for places in groups_of(labels[order])]
    components.sort(key=len, reverse=True)
    order = np.concatenate(components)
    graph = graph[order][:, order]
    edges, blocks, first = graph.tocoo(), [], 0
    for members in components:
        size, cuts = len(members), [0, len(members)]
        if size > max_size:
            own = slice(graph.indptr[first], graph.indptr[first + size])
            dense = np.zeros((size, size))
            dense[edges.row[own] - first, edges.col[own] - first] = edges.data[own]
            cuts = _best_cuts(dense, max_size)
        blocks += [linked[members[a:b]] for a, b in itertools.pairwise(cuts)]
        first += size
    return blocks + singles


def equalised(blocks: list[Indices], size: int) -> list[Indices]:
    """Keep the blocks of this size; join the others in order, and cut them to it."""
    full = [block for block in blocks if len(block) == size]
    if len(full) == len(blocks):
        return full
    rest = np.concatenate([block for block in blocks if len(block) != size])
    return full + np.split(rest, range(size, len(rest), size))


def _best_cuts(weights: Floats, max_size: int) -> list[int]:
    """Bounds of runs of at most ``max_size``, with the least weight between them."""
    size = len(weights)
    corner = np.zeros((size + 1, size + 1))
    corner[1:, 1:] = weights.cumsum(axis=0).cumsum(axis=1)
    diagonal = corner.diagonal()
    # inside[stop, start] is the weight within start:stop. The small reward for each
    # run keeps unrelated features apart.
    inside = diagonal[:, None] + diagonal - 2 * corner + 1e-9
    best, previous = np.zeros(size + 1), [0]
    for stop in range(1, size + 1):
        first = max(stop - max_size, 0)
        kept = best[first:stop] + inside[stop, first:stop]
        previous.append(first + int(kept.argmax()))
        best[stop] = kept[previous[-1] - first]
    cuts = [size]
    while cuts[-1]:
        cuts.append(previous[cuts[-1]])
    return cuts[::-1]
