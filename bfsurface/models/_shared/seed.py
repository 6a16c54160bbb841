"""The seed of a model that is fitted once, by sampling."""

from bfsurface.models.base import Number, whole

SEED = Number("seed", "Seed", "Each number is another run of the sampler.", whole(0, 2**32), default=1, seed=True)
