"""Nothing stale and nothing lost: what other data clears, what it keeps, and that the user is told."""

import pytest

import bfsurface
from bfsurface import models
from bfsurface.analysis import links
from bfsurface.analysis.opening import open_link
from bfsurface.analysis.settings import SETTINGS
from bfsurface.models.base.sources import EXAMPLES
from tests.web.test_replies import COLUMNS, changed, dropped, text, uploaded, view

EVERY_EXAMPLE = [(name, example) for name in models.names() for example in models.find(name).examples]


def words(reply):
    return dict(reply["state"]["request"]["words"])


def log_bf(reply):
    return float(open_link(reply["link"]).own.log_bf)


def pressed(reply, name):
    return changed(reply, "page", **{name: ""})


@pytest.mark.parametrize(("name", "example"), EVERY_EXAMPLE, ids=lambda value: getattr(value, "name", value))
def test_no_setting_of_an_example_reaches_the_users_own_data(name, example):
    opened = view(link=f"{name}?example={example.name}&threshold=10&points=5")
    kind, own_source = models.find(name), opened["state"]["source"]
    display = {item.name for item in SETTINGS}
    for source in (source for source in kind.sources if not source.hidden):
        reply = opened if source.name == own_source else changed(opened, "page", source=source.name)
        if source.reduce:
            reply, boxes = view(state=reply["state"], uploads=uploaded(b"u,v\n1,2\n3,5\n")), set()
        else:
            first = source.inputs[0].name
            reply = changed(reply, f"data-{source.name}", **{first: "many"})
            boxes = {first} | {item.name for item in source.inputs if item.required and source.name == own_source}
        assert words(reply).keys() - display <= boxes
        assert (words(reply)["threshold"], reply["state"]["example"]) == ("10", None)


def test_numbers_typed_over_an_example_are_tested_against_no_predictors_and_undo_returns():
    cars = view(link="zellner-siow?example=cars")
    reply = changed(changed(cars, "data-summary", n="120"), "data-summary", p="3", r2="0.78")
    assert log_bf(reply) == pytest.approx(79.8, abs=0.05)
    assert "Left behind with the example" in text(reply, "reset")
    assert "Predictors under H" in text(reply, "reset")
    assert pressed(reply, "undo")["link"] == cars["link"]
    assert pressed(reply, "close")["parts"]["reset"] == []


def test_typed_estimates_take_the_users_side_but_not_the_examples():
    typed = {"effects": "-0.4\n-0.5\n-0.3", "standard_errors": "0.1\t0.1\t0.1,"}
    example = view(link="meta?example=power-posing")
    lists = changed(changed(example, "page", source="lists"), "data-lists", **typed)
    assert lists["link"] == view(link="meta?effects=-0.4,-0.5,-0.3&standard_errors=0.1,0.1,0.1")["link"]
    assert changed(lists, "page", source="table")["link"] == example["link"]
    assert words(changed(changed(example, "options", side="less"), "page", source="lists"))["side"] == "less"


def test_a_links_hidden_names_do_not_describe_typed_numbers():
    link = (
        bfsurface.model("correlation", r=0.3, n=40, x_name="height", y_name="pay", side="less").surface(points=5).link()
    )
    reply = changed(view(link=link), "data-summary", r="0.5")
    assert "height" not in str(links.read(reply["link"]).request)
    assert "side=less" in reply["link"]


def test_the_fit_of_one_parameter_says_nothing_of_another():
    draws = (EXAMPLES / "sleep_draws.csv").read_bytes()
    fit = {"fitted_prior": "cauchy", "fitted_scale": "1", "anchor_log_bf": "15.7"}
    reply = changed(dropped("posterior", draws), "data-table", **fit, parameter="delta")
    assert fit.items() <= words(reply).items()
    for other in changed(reply, "data-table", parameter="sigma"), view(state=reply["state"], uploads=uploaded(draws)):
        assert not fit.keys() & words(other).keys()
        assert "Known ln BF" in text(other, "reset")


def test_a_baseline_goes_with_its_column_and_a_prior_without_units_stays():
    rows = "".join(f"{i * 7 % 11},{'ab'[i % 2]},{'ba'[i // 6]}\n" for i in range(12))
    reply = changed(dropped("ttest", f"y,arm,site\n{rows}".encode()), "data-table", y="y", group="arm", baseline="b")
    reply = changed(changed(reply, "prior", scale="2"), "data-table", group="site")
    assert ("baseline" in words(reply), words(reply)["scale"]) == (False, "2")


def test_a_prior_in_the_datas_units_survives_all_but_other_units(data):
    slope = (data / "slope.csv").read_bytes()
    reply = changed(changed(dropped("regression", slope), "data-table", **COLUMNS), "options", side="greater")
    mine = changed(changed(reply, "prior", mu="1"), "high", mu="9")
    assert changed(changed(mine, "page", source="summary"), "page", source="table")["link"] == mine["link"]
    corrected = view(state=mine["state"], uploads=uploaded(slope.replace(b"0.515", b"0.516")))
    assert (words(corrected), corrected["parts"]["reset"]) == (words(mine), [])
    other = changed(mine, "data-table", x="age")
    assert (words(other).keys() & {"mu", "range", "side"}, "the prior and the ranges" in text(other, "reset")) == (
        {"side"},
        True,
    )
    assert pressed(other, "undo")["link"] == mine["link"]
    assert words(pressed(other, "put-back")) == words(mine) | {"x": "age"}


def test_another_model_keeps_the_display_and_the_reading_but_another_file_is_read_afresh(data):
    slope = (data / "slope.csv").read_bytes()
    reply = changed(changed(dropped("regression", slope), "reading", drop_rows="3"), "settings", threshold="10")
    assert words(view(state=reply["state"], switch="correlation")) == {"drop_rows": "3", "threshold": "10"}
    assert words(view(state=reply["state"], uploads=uploaded(slope))) == {"threshold": "10"}
