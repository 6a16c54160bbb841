"""Writes noisy_runs.csv again: `python -m bfsurface.examples.noisy_runs`."""

from pathlib import Path

import numpy as np
from scipy import special

import bfsurface
from bfsurface.numerics.shortening import all_rounded
from bfsurface.numerics.streams import uniforms
from bfsurface.surrogate.design import maximin_latin_hypercube

POINTS, REPLICATES = 40, 5


def main() -> None:
    """Write the example's table of runs."""
    across, up = np.repeat(maximin_latin_hypercube(POINTS, 2, seed=1), REPLICATES, axis=0).T
    mu, phi = np.round(6 * across - 3, 2), all_rounded(10 ** (5 * up - 3), 3)
    exact = bfsurface.model("regression", n=30, true_slope=2.5, noise_sd=1, sample_seed=1).log_bf(mu=mu, phi=phi)
    noisy = exact + 1.5 * (0.2 / 1.5) ** up * special.ndtri(uniforms(2, 0, len(exact)))
    rows = np.column_stack([mu, phi, np.arange(len(mu)) % REPLICATES + 1, noisy.round(3)])
    np.savetxt(Path(__file__).with_suffix(".csv"), rows, "%g", ",", header="mu,phi,replicate,log_bf", comments="")


if __name__ == "__main__":
    main()
