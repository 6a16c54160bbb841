"""The plausible region and the verdict on the page."""

import pytest

import bfsurface
from bfsurface.web import jobs
from bfsurface.web.context import PageRequest
from bfsurface.web.replies import answer
from tests.web.test_replies import changed, text, view

LINK = "ttest?t=3.5&n1=30&n2=30&scale=1"


def judged(reply):
    return bfsurface.load(reply["link"]).verdict().plausible


def typed(reply, name, *ends):
    return view(state=reply["state"], edits=[{"group": "plausible", "name": name, "values": ends}])


def queue(name, reply):
    return answer(name, jobs.JobQueue(), PageRequest(state=reply["state"]))


def test_what_is_drawn_is_not_what_is_judged():
    reply = changed(changed(view(link=LINK), "low", scale="0.9"), "high", scale="1.1")
    assert judged(reply)["scale"] == (0.5, 2)
    reply = changed(changed(typed(reply, "scale", "0.001", "3"), "prior", scale="2"), "high", scale="9")
    assert judged(reply)["scale"] == (0.001, 3)
    assert "Fragile" in text(queue("verdict", reply), "headline")
    for back in (changed(reply, "page", **{"default-rule": ""}), typed(reply, "scale", "", "3")):
        assert judged(back)["scale"] == (1, 4)
        assert back["values"]["high"]["scale"] == "9"


def test_a_mistyped_plausible_end_stays_in_its_box():
    reply = typed(view(link=LINK), "scale", "3", "2")
    assert reply["problem"]["name"] == "plausible:scale"
    assert reply["values"]["plausible-low"]["scale"] == "3"


def test_the_number_has_the_digits_that_tell_it_from_the_threshold():
    assert "2.997" in text(view(link="regression?phi=5.845"), "outcome")


def test_the_compare_table_starts_with_your_prior_and_names_defaults():
    table = text(queue("beside", view(link="correlation?r=0.31&n=60")), "marks")
    assert table.index("Your prior") < table.index("JASP")


def drag(visitor, edge, across, down=0):
    handle = visitor.page.locator(edge).first
    handle.scroll_into_view_if_needed()
    box = handle.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    visitor.page.mouse.move(x, y)
    visitor.page.mouse.down()
    visitor.page.mouse.move(x + across, y + down, steps=3)
    visitor.page.mouse.up()
    return visitor.settle()


def test_edges_are_dragged_and_the_prior_stays(visitor):
    area = visitor.open("regression").page.locator("#stage-surface .nsewdrag").last.bounding_box()
    drag(visitor, "#stage .region .right", area["width"] / 4)
    drag(visitor, "#stage .region .top", 0, -area["height"] / 6)
    ends = [float(visitor.value(f"plausible-{end}")) for end in ("low-mu", "high-mu", "low-phi", "high-phi")]
    assert ends == pytest.approx([-0.5, 2, 0.25, 40], rel=0.05)
    visitor.page.locator("#slices").scroll_into_view_if_needed()
    assert float(drag(visitor.settle(), "#slices .region .left", -20).value("plausible-low-mu")) < -0.7
    assert (visitor.value("prior-mu"), visitor.value("prior-phi")) == ("0", "1")
    assert visitor.type("plausible-high-mu", 1).page.url.count("plausible=mu:") == 1
    assert visitor.click("Back to the default rule").value("plausible-high-mu") == "0.5"


def test_a_finger_drags_an_edge(visitors):
    phone = visitors(width=390, height=800, has_touch=True, is_mobile=True).open("regression")
    box, session = phone.page.locator("#stage .region .left").bounding_box(), phone.context.new_cdp_session(phone.page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, shifts in (("touchStart", [0]), ("touchMove", [30]), ("touchMove", [60]), ("touchEnd", [])):
        points = [{"x": x - shift, "y": y} for shift in shifts]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert float(phone.settle().value("plausible-low-mu")) < -1.2
    assert phone.value("prior-mu") == "0"


def test_a_long_note_is_counted_and_not_cut(visitor):
    visitor.open(LINK).click("Share").page.fill("#settings-note", "x" * 600)
    assert len(visitor.click("Copy link").value("settings-note")) == 600
    assert visitor.page.get_attribute("#settings-note-holder", "data-count").startswith("600 of 500")
    visitor.page.fill("#settings-note", "One\nTwo")
    assert "note=One%0ATwo" in visitor.click("Copy link").clipboard()
