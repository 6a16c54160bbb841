"""ANOVA surfaces, with all their set-up, against R BayesFactor at its default 10,000 draws a model."""

import time

import numpy as np

import bfsurface
from benchmarks.harness import DATA, Row, best, in_r
from bfsurface.models.base.sources import EXAMPLES
from tests.independent.factorial import trials

VIEW = {"scale_fixed": (0.1, 1.5), "scale_random": (0.5, 2), "scale_covariates": (0.1, 1)}
JOBS = {
    "2×2 repeated measures": (DATA / "repeated.csv", {"y": "rt", "factors": "cue,load", "subject": "id"}),
    "balanced 3×2": (EXAMPLES / "tooth_growth.csv", {"y": "length", "factors": "dose,supplement"}),
    "unbalanced 3×2": (DATA / "factorial.csv", {"y": "score", "factors": "dose,diet"}),
    "2×3 with a covariate": (DATA / "trial.csv", {"y": "score", "factors": "arm,site", "covariates": "age"}),
    "unbalanced mixed 4×2": (EXAMPLES / "jaw_growth.csv", {"y": "distance", "factors": "age,sex", "subject": "child"}),
}


def one_value_in_r(path, model, y, subject=None, **_):
    """Its seconds, log Bayes factor and error."""
    random = [":".join([subject, *(model.factors[factor] for factor in term)]) for term in model.random]
    full, null = (" + ".join([*map(model.term_name, terms), *random, *model.covariates]) for terms in model.hypotheses)
    numeric = ", ".join(f'"{name}"' for name in (y, *model.covariates))
    return in_r(f"""
        suppressMessages(library(BayesFactor)); set.seed(1)
        d <- read.csv("{path.as_posix()}")
        for (name in setdiff(names(d), c({numeric}))) d[[name]] <- factor(d[[name]])
        fit <- function(formula) lmBF(formula, d, progress = FALSE,
            whichRandom = {f'"{subject}"' if subject else "NULL"})
        runs <- replicate(3, {{
            seconds <- system.time(result <- (fit({y} ~ {full}) / fit({y} ~ {null}))@bayesFactor)[["elapsed"]]
            c(seconds, result$bf, result$error)
        }})
        cat(min(runs[1, ]), runs[2:3, 1])
    """)


def run():
    for job, (path, inputs) in JOBS.items():
        yield from compare(job, path, inputs)
    model = bfsurface.model("anova", DATA / "repeated.csv", **JOBS["2×2 repeated measures"][1])
    view = {name: VIEW[name] for name in model.record.hyperparameters}
    yield Row("anova: another 101×101 surface, after the set-up", best(lambda: model.surface(view, points=101)))
    for subjects in (40, 90):
        yield trial_level(subjects, view)


def trial_level(subjects, view):
    """One run, since a second would find the first one's result on disk."""
    frame, start = trials(subjects), time.perf_counter()
    surface = bfsurface.model("anova", frame, y="y", factors="A,B,C", subject="id").surface(view, points=101)
    job = f"anova, 3×4×2 within, {subjects} subjects, 20 trials a cell, 5% lost: 101×101 values"
    return Row(job, time.perf_counter() - start, note=f"error at most {np.max(surface.error):.0e}")


def compare(job, path, inputs):
    model = bfsurface.model("anova", path, **inputs)
    view = {name: VIEW[name] for name in model.record.hyperparameters}
    seconds, value, error = one_value_in_r(path, model.record, **inputs)
    errors = model.surface(view, points=41).error
    ours = best(lambda: bfsurface.model("anova", path, **inputs).surface(view, points=41), 3)
    size = "×".join(map(str, errors.shape))
    yield Row(
        f"anova, {job}: {size} values",
        ours,
        "R BayesFactor",
        seconds * errors.size,
        f"error at most {np.max(errors):.0e}",
    )
    ours, result = best(lambda: bfsurface.model("anova", path, **inputs).log_bf(), 3), model.evaluate()
    note = f"{result.log_bf:.4f} ± {result.error:.0e} against {value:.3f} ± {error:.3f}"
    yield Row(f"anova, {job}: one value", ours, "R BayesFactor", seconds, note)
