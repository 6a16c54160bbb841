"""Lagrange's form of the polynomial through given nodes."""

import numpy as np

from bfsurface.arrays import Floats


def lagrange_weights(nodes: Floats, x: Floats) -> Floats:
    """The weight of each node's value at x: Π (x − x_m) / (x_j − x_m) over m ≠ j (DLMF 3.3.2).

    Nodes and weights run along the first axis, and each node broadcasts with x. At a node they are exactly 1 and 0.
    """
    gaps = x - nodes
    weights, scales = np.ones(gaps.shape), np.ones(nodes.shape)
    for m, node in enumerate(nodes):
        for others in (slice(m), slice(m + 1, None)):
            weights[others] *= gaps[m]
            scales[others] *= nodes[others] - node
    return weights / scales
