"""Which ranges are judged."""

import pytest

import bfsurface
from bfsurface import InputError
from bfsurface.analysis.opening import open_link
from bfsurface.models.base import POSITIVE, PROBABILITY, Domain, Number
from bfsurface.models.base.kinds import with_kinds

T = "/ttest?t=2&n1=30&scale=1&"


def judged(link, *changes):
    return {name: (axis.low, axis.high) for name, axis in open_link(link, changes).plausible.items()}


@pytest.mark.parametrize(
    ("words", "scale"),
    [
        ("vary=scale", (0.5, 2)),
        ("vary=scale:0.1:3", (0.1, 3)),
        ("range=scale:0.1:3", (0.1, 3)),
        ("vary=scale:0.1:3&plausible=scale:0.7:0.8", (0.7, 0.8)),
        ("vary=scale:0.1:3&plausible=scale", (0.5, 2)),
        ("plausible=scale:fixed", (1, 1)),
        ("plausible=scale:3:3", (3, 3)),
    ],
)
def test_the_first_range_that_exists_is_judged_and_survives_a_link(words, scale):
    assert judged(T + words) == {"location": (-0.5, 0.5), "scale": scale}
    assert judged(bfsurface.load(T + words).link()) == judged(T + words)


def test_the_rule_follows_the_kind_and_is_cut_to_the_domain():
    simulated = judged("/regression?mu=1&phi=4")
    assert (simulated["mu"], simulated["phi"], simulated["a"], simulated["n"]) == (
        (0.75, 1.25),
        (1, 16),
        (0.5, 2),
        (30, 30),
    )
    schools = judged("/hierarchical?example=schools&g=8&mu_slope=1&var_slope=9&cor=0.9&sigma0_sq=4")
    assert (schools["g"], schools["mu_slope"], schools["sigma0_sq"]) == ((2, 32), (-0.5, 2.5), (1, 16))
    assert schools["cor"] == pytest.approx((0.65, 1))
    assert judged(T + "prior=student&df=0.15")["df"] == (0.1, 0.3)


def test_default_ranges_follow_a_change_to_a_link_and_chosen_ones_stay():
    link = bfsurface.load(T + "plausible=location:0:1").link()
    assert judged(link, ("scale", "2")) == {"location": (0, 1), "scale": (1, 4)}
    assert judged(link, ("vary", "scale:1:9"), ("vary", "location:-9:9")) == {"location": (0, 1), "scale": (1, 9)}


@pytest.mark.parametrize("words", ["scale:2:1", "scale:-1:1", "scale:1", "scale:a:b", "size:1:2"])
def test_a_bad_range_is_refused(words):
    with pytest.raises(InputError, match=r"plausible range of scale|no hyperparameter 'size'"):
        judged(f"{T}plausible={words}")


def test_kinds_are_inferred_for_a_model_that_declares_none():
    declared = [
        Number("mean", "Prior mean"),
        Number("shape", "Shape of the prior on the variance", domain=POSITIVE),
        Number("v", "Prior variance", domain=POSITIVE),
        Number("rho", "Correlation", domain=Domain(-1, 1)),
        Number("p", "Chance of an effect", domain=PROBABILITY),
    ]
    numbers = with_kinds(declared)
    assert [number.kind for number in numbers] == ["location", "scale", "variance", "correlation", "probability"]
    assert numbers[0].spread == "v"
    assert with_kinds(declared[:1])[0].kind == "unknown"


def test_the_units_in_a_label_do_not_change_its_kind():
    location = Number("location", "Prior location, in log rate ratios")
    for name in ("scale", "s"):
        width = Number(name, "Prior width, in variance per unit of rate", domain=POSITIVE)
        assert [(each.kind, each.spread) for each in with_kinds([location, width])] == [
            ("location", name),
            ("scale", None),
        ]
