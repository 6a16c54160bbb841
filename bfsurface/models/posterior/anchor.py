"""The likelihood at the null, which turns relative marginal likelihoods into Bayes factors (Savage–Dickey)."""

from dataclasses import dataclass, replace

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import Answer, Question
from bfsurface.models.posterior.likelihood import ImpliedLikelihood
from bfsurface.numerics.special import LOG_2PI
from bfsurface.text.numbers import format_exact, format_number

FEWEST_BEYOND = 3  # effective draws on the null's far side
LARGEST_ERROR = 0.35
RECIPES = (
    "In R, with fit0 the model without the parameter: library(bridgesampling); "
    "bf(bridge_sampler(fit), bridge_sampler(fit0), log = TRUE)$bf",
    "In Python, with smc and smc0 from PyMC's sample_smc() on the two models: "
    "smc.sample_stats.log_marginal_likelihood.mean() - smc0.sample_stats.log_marginal_likelihood.mean()",
)


@dataclass(frozen=True)
class NullLikelihood:
    """The log likelihood at 0, each bin's share in it, and an allowance for the bias of smoothing."""

    log_value: float
    shares: Floats
    bias: float = 0.0


def savage_dickey(likelihood: ImpliedLikelihood) -> NullLikelihood | None:
    """The widest local fit that agrees with all narrower ones (Lepski 1990), or None if too few draws are near 0."""
    draws = likelihood.draws
    below = draws.share_below(0)
    if min(below, 1 - below) * draws.effective < FEWEST_BEYOND:
        return None
    widest = 0.7 * draws.spread * (draws.effective / 4000) ** (-1 / 9)
    fits = [fit for halvings in range(-1, 5) if (fit := _fit_locally(likelihood, widest / 2**halvings))]
    # The first is too wide to trust; it is a last resort, for a null among sparse draws.
    fits = fits[1:] if len(fits) > 2 else fits
    for index, fit in enumerate(fits[:-1]):
        gaps = np.array([abs(other.log_value - fit.log_value) for other in fits[index + 1 :]])
        errors = likelihood.error(np.array([other.shares - fit.shares for other in fits[index + 1 :]]))
        if (gaps < 2.5 * errors).all() or gaps.size == 1:
            bias = np.sqrt(max(gaps[0] ** 2 - errors[0] ** 2 / 2, 0))
            return replace(fit, bias=bias) if np.hypot(likelihood.error(fit.shares), bias) < LARGEST_ERROR else None
    return None


def check_anchor(likelihood: ImpliedLikelihood, log_bf: float) -> None:
    """Ask about a Bayes factor that these draws all but rule out, such as another parameter's, or one not logged."""
    draws, own = likelihood.draws, savage_dickey(likelihood)
    if own:
        slack = 0.3 + 4 * np.hypot(likelihood.error(own.shares), own.bias)
        low, high, implied = -own.log_value - slack, -own.log_value + slack, f"about {format_number(-own.log_value, 2)}"
    else:
        # Beyond the draws the likelihood is taken to go on falling, but not far faster than a normal one.
        middle = draws.quantile(0.5)
        level = likelihood.tail_trends[0 if middle > 0 else 1][1]
        fall, outside = (middle / draws.spread) ** 2 / 2, not 0.02 < draws.share_below(0) < 0.98
        prior = float(likelihood.fitted.log_density(np.zeros(1))[0, 0])
        normal = prior + np.log(draws.spread) + LOG_2PI / 2 + fall
        slack = 2.5 if draws.edges[0] < 0 < draws.edges[-1] else 1
        low, high = min(-level, normal) - slack, normal + 2 * fall + 10
        low, high = (low, high) if outside else (-np.inf, np.inf)
        implied = f"very roughly {format_number(normal, 2)}"
    if not low <= log_bf <= high:
        raise Question(
            f"The known ln BF₁₀ is {format_number(log_bf, 4)}, but these draws imply {implied}. Is it the natural log, "
            "of H₁ over H₀, for this parameter and this fitted prior?",
            "anchor_log_bf",
            [
                Answer("Go by the draws", {"anchor_log_bf": ""}),
                Answer("It is right: use it", {"confirmed_anchor": format_exact(log_bf)}),
            ],
        )


def _fit_locally(likelihood: ImpliedLikelihood, bandwidth: float) -> NullLikelihood | None:
    """A log-quadratic likelihood fitted to the counts near 0 by kernel-weighted Poisson regression (Loader 1996).

    It has no bias if the likelihood is normal, whatever the fitted prior.
    """
    draws = likelihood.draws
    near = np.abs(draws.middles) < 4 * bandwidth
    x, counts, log_likelihoods = draws.middles[near] / bandwidth, draws.counts[near], likelihood.log_likelihoods[near]
    if np.count_nonzero(np.abs(x) < 2) < 5:
        return None
    design = np.vander(x, 3, increasing=True)
    weighted = design.T * np.exp(-(x**2) / 2)
    means, targets = counts, log_likelihoods
    for _ in range(50):
        influence = np.linalg.pinv((weighted * means) @ design) @ weighted
        coefficients = influence @ (means * targets)
        before, means = means, counts * np.exp(np.clip(design @ coefficients - log_likelihoods, -30, 30))
        targets = design @ coefficients + counts / means - 1
        if np.allclose(before, means, rtol=1e-8):
            shares = np.zeros(draws.counts.size)
            shares[near] = influence[0] * counts
            return NullLikelihood(coefficients[0], shares)
    return None
