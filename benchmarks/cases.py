"""Simulated input: random values over whole ranges, and data for every model at a usual size or a multiple of it."""

import numpy as np


class Dice:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def size(self, usual, allowed=None):
        """A power of ten between the usual exponents or, one time in five, the allowed ones or at one of their ends."""
        if allowed is None or self.rng.random() > 0.2:
            return 10 ** self.rng.uniform(*usual)
        return 10.0 ** self.pick(*allowed, *self.rng.uniform(*allowed, 8))

    def signed(self, usual, allowed=None):
        return self.pick(-1, 1) * self.size(usual, allowed)

    def count(self, usual, allowed=None):
        return int(self.size(usual, allowed))

    def share(self):
        """Between 0 and 1, and sometimes very near either."""
        return self.pick(*self.rng.random(3), self.size((-8, -1), (-100, -1)), 1 - self.size((-8, -1), (-15, -1)))

    def pick(self, *options):
        return options[self.rng.integers(len(options))]


def inputs(times):
    """For each model: what its size counts, its columns if it reads a file, and its inputs."""
    rng = np.random.default_rng(times)

    def noise(count, spread=1.0):
        return rng.normal(0, spread, count * times)

    x, wide, cells = noise(1000), rng.uniform(size=(200 * times, 7)), np.arange(120 * times)
    groups = {"group": np.arange(2000 * times) // 20, "x": noise(2000)}
    within = {"id": cells // 4, "cue": cells % 2, "load": cells // 2 % 2}
    design = np.repeat(rng.uniform(size=(40 * times, 2)), 5, axis=0)
    n = 100 * times
    return {
        "regression": (f"{x.size:,} rows", {"x": x, "y": x / 10 + noise(1000)}, {"y": "y", "x": "x"}),
        "zellner-siow": (
            f"{x.size:,} rows",
            {"x": x, "z": noise(1000), "y": x / 10 + noise(1000)},
            {"y": "y", "predictors": "x,z"},
        ),
        "hierarchical": (
            f"{n:,} groups",
            groups | {"y": groups["x"] / 3 + noise(100).repeat(20) + noise(2000)},
            {"y": "y", "x": "x", "group": "group"},
        ),
        "binomial": (f"{n:,} trials", None, {"successes": 58 * times, "trials": n}),
        "ttest": (f"n = {n:,}", None, {"t": 2.7, "n1": n}),
        "coefficient": (f"z = {2.2 * times:g}", None, {"estimate": 2.2 * times, "se": 1, "scale": 3}),
        "correlation": (f"n = {n:,}", None, {"r": 0.21, "n": n}),
        "two-proportions": (
            f"{n:,} a group",
            None,
            {"successes1": 31 * times, "trials1": n, "successes2": 44 * times, "trials2": n},
        ),
        "meta": (
            f"{10 * times} studies",
            {"effect": 0.2 + noise(10, 0.3), "se": 0.2 + abs(noise(10, 0.1))},
            {"effect": "effect", "se": "se"},
        ),
        "anova": (
            f"{30 * times} subjects",
            within | {"y": within["cue"] / 3 + noise(30).repeat(4) + noise(120)},
            {"y": "y", "factors": "cue,load", "subject": "id"},
        ),
        "posterior": (
            f"{4000 * times:,} draws",
            {"b": 0.3 + noise(4000, 0.2)},
            {"parameter": "b", "fitted_prior": "normal", "fitted_scale": 1},
        ),
        "heavy-tails": (
            f"{len(wide):,} rows",
            dict(zip("abcdefg", wide.T, strict=True)) | {"y": wide[:, :4].sum(axis=1) + rng.standard_t(5, len(wide))},
            {"y": "y"},
        ),
        "runs": (
            f"{len(design):,} runs",
            {
                "u": design[:, 0],
                "v": design[:, 1],
                "log_bf": 4 * np.sin(3 * design[:, 0]) * design[:, 1] + noise(200, 0.4),
            },
            {},
        ),
        "inclusion": (
            f"{len(wide):,} rows, 7 candidates",
            dict(zip("abcdefg", wide.T, strict=True)) | {"y": wide[:, :3].sum(axis=1) + noise(200)},
            {"y": "y", "predictors": "a,b,c,d,e,f,g", "test": "a"},
        ),
        "glm": (
            f"{x.size:,} rows",
            {"x": x, "z": noise(1000), "y": (x / 8 + noise(1000) > 0).astype(int)},
            {"y": "y", "x": "x", "covariates": "z"},
        ),
        "mixed": (
            f"{n:,} groups",
            groups | {"y": groups["x"] / 20 + noise(100).repeat(20) + noise(2000)},
            {"y": "y", "x": "x", "groups": "group"},
        ),
        "contingency": (
            f"{n:,} cases",
            None,
            {"counts": ",".join(str(k * times) for k in (31, 19, 22, 28)), "n_rows": 2},
        ),
        "mann-whitney": (
            f"{n:,} values",
            {"y": noise(100) + np.arange(n) % 2 / 3, "arm": rng.permutation(np.arange(n) % 2)},
            {"y": "y", "group": "arm"},
        ),
    }
