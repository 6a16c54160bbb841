"""Computes the package's gallery again: `python -m bfsurface.examples.rebuild [SLUG]...`."""

import sys
from collections.abc import Callable

import bfsurface
from bfsurface.api import Surface
from bfsurface.examples import tail_experiments
from bfsurface.models.saved.folders import PACKAGED


def regression_slope() -> Surface:
    """The surface for a simulated regression slope."""
    return bfsurface.model("regression", n=30, true_slope=2.5, noise_sd=1, sample_seed=1).surface(
        vary={"mu": (-3, 3), "phi": (0.001, 1000)},
        points=61,
        title="A slope in 30 simulated points",
        note="The first example of Franck and Gramacy (2020), on a sample drawn by bfsurface.",
        **tail_experiments.PAPER,
    )


def school_slopes() -> Surface:
    """The surface for the hierarchical model of the schools data."""
    return bfsurface.model("hierarchical", example="schools").surface(
        vary={"g": (0.1, 307_200), "mu_slope": None},  # Wide enough for the textbook choices of g.
        points=81,
        title="Do maths scores rise with socioeconomic status within schools?",
        note="7,185 students in 160 schools, from the 1982 High School and Beyond survey (Raudenbush and Bryk 2002).",
        **tail_experiments.PAPER,
    )


# Links name these slugs, so none may be renamed or removed.
RECIPES: dict[str, Callable[[], Surface]] = {
    "regression-slope": regression_slope,
    "school-slopes": school_slopes,
    "tails-exponential": tail_experiments.exponential,
    "tails-exponential-runs": tail_experiments.noisy_exponential,
    "tails-gamma": tail_experiments.gamma,
    "tails-gamma-runs": tail_experiments.noisy_gamma,
}


def main(slugs: list[str]) -> None:
    """Save these gallery entries, or all of them."""
    if unknown := set(slugs) - RECIPES.keys():
        sys.exit(f"There is no recipe {', '.join(sorted(unknown))}. The recipes are {', '.join(RECIPES)}.")
    for slug in slugs or RECIPES:
        RECIPES[slug]().save(PACKAGED / f"{slug}.json")
        print(f"Wrote {slug}.json")


if __name__ == "__main__":
    main(sys.argv[1:])
