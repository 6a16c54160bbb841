"""Lagrange's form of the polynomial through given nodes."""

import numpy as np

from bfsurface.arrays import Floats


def lagrange_weights(nodes: Floats, x: Floats) -> Floats:
    """The weight of each node's value at x: Π (x − x_m) / (x_j − x_m) over m ≠ j (DLMF 3.3.2).

    Nodes and weights run along the first axis, and each node broadcasts with x. At a node they are exactly 1 and 0.
    """
    others = ~np.eye(len(nodes), dtype=bool).reshape(len(nodes), -1, *[1] * (nodes.ndim - 1))

    def products(points: Floats) -> Floats:
        gaps = points - nodes
        return np.multiply.reduce(np.broadcast_to(gaps, (len(nodes), *gaps.shape[-nodes.ndim :])), 1, where=others)

    return products(x) / products(nodes[:, None])
