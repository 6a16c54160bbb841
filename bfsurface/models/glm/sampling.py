"""Importance sampling of the nuisance parameters at one value of the effect, from a proposal built on their mode."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.models.glm.laplace import Mode, given_dispersion
from bfsurface.models.glm.problem import GlmProblem
from bfsurface.models.glm.propagation import moments

HEAVIEST = 0.1
_PROFILE = 2 * np.sinh(np.linspace(-2.8, 2.1, 19))  # In standard deviations of log_sd, whose left tail is long.
_PRIOR = np.array([-15, -5, -3, -2, -1, -0.4, 0.2, 0.7, 1.2, 1.8, 2.5])  # Values of log_sd that span its prior.


@dataclass(frozen=True, eq=False)
class Draws:
    """Random numbers that serve every value of the effect, so that most of their error cancels in a ratio.

    Each of the independent `replicates` has mirrored pairs, stratified by their distance from the centre.
    """

    normal: Floats
    uniform: Floats
    replicates: int

    @classmethod
    def of(cls, random: np.random.Generator, replicates: int, pairs: int, dimensions: int) -> "Draws":
        """This many pairs in each replicate."""
        strata = random.permuted(np.tile(np.arange(pairs), (2, replicates, 1)), axis=2)
        radial, uniform = (strata + random.random(strata.shape)) / pairs
        normal = random.standard_normal((replicates, pairs, dimensions))
        normal *= np.sqrt(2 * special.gammaincinv(dimensions / 2, radial) / (normal**2).sum(axis=2))[..., None]
        mirrored = np.hstack([normal, -normal]).reshape(-1, dimensions)
        return cls(mirrored, np.hstack([uniform, uniform]).ravel(), replicates)


@dataclass(frozen=True, eq=False)
class Dispersion:
    """A density of log_sd that is exponential between its `points`, and how the coefficients change along it.

    Its posterior is far from normal where counts are not overdispersed, and sets the spread of the coefficients:
    standardised, they have a `log_stretch` along each of the `axes`, and move by `travel` times the mode's drift.
    """

    points: Floats
    log_density: Floats
    axes: Floats
    log_stretch: Floats
    travel: Floats

    @classmethod
    def of(cls, problem: GlmProblem, mode: Mode, heaviness: float) -> "Dispersion":
        """The posterior along a line through the mode, with tails made longer by `heaviness`."""
        points = mode.log_sd + min(mode.spread, 1) * _PROFILE
        points = np.r_[_PRIOR[points[0] - 0.1 > _PRIOR], points, _PRIOR[points[-1] + 0.1 < _PRIOR]]
        # The dispersion stops mattering to the coefficients once it is small beside the Poisson variance.
        log_mean = np.log(np.average(problem.family.y, weights=problem.family.cases))
        excess, own = np.logaddexp(0, 2 * points + log_mean), 2 * mode.log_sd + log_mean
        travel = (excess - np.logaddexp(0, own)) / (2 * special.expit(own))
        prior_shares, axes = np.linalg.eigh(mode.root @ mode.root.T)
        knots = np.union1d(points[::4], [mode.log_sd, points[-1]])
        precision = prior_shares + sum(
            block.family.derivatives(block.eta(mode.effect, mode.coefficients), knots[:, None])[1]
            @ ((axes.T @ mode.root @ block.design) ** 2).T
            for block in problem.blocks
        )
        log_stretch = np.array([np.interp(points, knots, -np.log(row) / 2) for row in precision.T]).T
        heights = problem.log_posterior(mode.effect, mode.coefficients + np.outer(travel, mode.drift), points)
        heights += log_stretch.sum(axis=1)
        tempered = -np.log1p((heaviness + 0.01) * np.minimum(heights.max() - heights, 1e6)) / (heaviness + 0.01)
        # A share of the prior covers whatever these heights have missed.
        prior = np.log(heaviness * min(mode.spread, 1)) + points - np.exp(2 * points) / 2
        return cls(points, np.logaddexp(tempered, prior), axes, log_stretch, travel)

    def middle(self) -> tuple[float, float]:
        """The median, and half the central 68%."""
        low, median, high = self.draw(np.array([0.16, 0.5, 0.84]))[0].tolist()
        return median, (high - low) / 2

    def draw(self, uniform: Floats) -> tuple[Floats, Floats]:
        """Quantiles, and the log density at them."""
        heights = np.maximum(self.log_density, -200)
        widths, rises = np.diff(self.points), np.diff(heights) + 1e-12
        masses = widths * np.exp(heights[:-1]) * special.exprel(rises)
        before = np.cumsum(masses) - masses
        piece = before.searchsorted(uniform * masses.sum(), "right") - 1
        share = ((uniform * masses.sum() - before[piece]) / masses[piece]).clip(0, 1)
        rise = np.log1p(share * np.expm1(rises[piece]))
        return self.points[piece] + widths[piece] * rise / rises[piece], heights[piece] + rise - np.log(masses.sum())


@dataclass(frozen=True, eq=False)
class Proposal:
    """Standardised by the mode, the coefficients are `shift` + t @ `shape`.

    t is a normal vector drawn out along its radius, by `heaviness`, into tails that are longer than any posterior's.
    """

    problem: GlmProblem
    mode: Mode
    heaviness: float
    dispersion: Dispersion | None
    shift: Floats
    shape: Floats

    @classmethod
    def at(cls, problem: GlmProblem, mode: Mode) -> "Proposal":
        """With few rows the joint mode understates the dispersion, so the proposal is then built around its median."""
        proposal = cls._around(problem, mode)
        if proposal.dispersion:
            median, spread = proposal.dispersion.middle()
            if median > mode.log_sd + mode.spread / 2:
                return cls._around(problem, replace(given_dispersion(problem, mode, median), spread=spread))
        return proposal

    @classmethod
    def _around(cls, problem: GlmProblem, mode: Mode) -> "Proposal":
        """Laplace's approximation, with heavier tails the more the rows' information changes within it."""
        dimensions, kurtosis = len(mode.root), 0.0
        for block in problem.blocks:
            information = block.family.derivatives(block.eta(mode.effect, mode.coefficients), mode.log_sd)[1]
            kurtosis += information @ ((mode.root @ block.design) ** 2).sum(axis=0) ** 2
        heaviness = HEAVIEST * float(np.tanh(kurtosis / (2 * HEAVIEST * dimensions))) + 1e-9
        dispersion = Dispersion.of(problem, mode, heaviness) if problem.family.dispersed else None
        return cls(problem, mode, heaviness, dispersion, np.zeros(dimensions), np.eye(dimensions))

    def refined(self) -> "Proposal":
        """With the posterior's mean and covariance in place of Laplace's, which costs about 300 draws."""
        mean, covariance = moments(self.problem, self.mode)
        if not np.isfinite(mean + covariance).all():
            return self
        return replace(self, shift=mean, shape=np.linalg.cholesky(covariance).T.astype(float))

    def sample(self, draws: Draws) -> Floats:
        """Each replicate's estimate of the log integral.

        The logarithm is linearised, so that the replicates' mean is the log of the mean of all the weights.
        """
        mode, dimensions = self.mode, len(self.shift)
        squares, bulge = np.einsum("ij,ij->i", draws.normal, draws.normal), self.heaviness / dimensions
        stretch = (1 + bulge * squares) / (1 + self.heaviness)
        standard = self.shift + (draws.normal * stretch[:, None]) @ self.shape
        log_weights = squares / 2 + dimensions * np.log(stretch) + np.log(3 - 2 / (1 + bulge * squares))
        log_weights += np.log(self.shape.diagonal() * mode.root.diagonal()).sum()
        centre, log_sd = mode.coefficients, np.zeros(squares.size)
        if along := self.dispersion:
            log_sd, log_density = along.draw(draws.uniform)
            travel, *log_stretch = (
                np.interp(log_sd, along.points, row) for row in (along.travel, *along.log_stretch.T)
            )
            centre = centre + np.outer(travel, mode.drift)
            standard = (standard @ along.axes * np.exp(log_stretch).T) @ along.axes.T
            log_weights += np.sum(log_stretch, axis=0) - log_density
        log_weights += self.problem.log_posterior(mode.effect, centre + standard @ mode.root, log_sd)
        weights = np.exp(log_weights - log_weights.max())
        replicates = weights.reshape(draws.replicates, -1).mean(axis=1) / weights.mean() - 1
        return replicates + log_weights.max() + np.log(weights.mean())
